/* S3's settings, and the replies that a local S3 server cannot be made to give. */
#include "servers.h"

#include "net/s3.h"

#define S3_ERROR(code) "body='<Error><Code>" code "</Code></Error>'"
#define UPLOAD_STARTS                                                                              \
    "match=uploads= status=200 body='<InitiateMultipartUploadResult><UploadId>a/b</UploadId>"      \
    "</InitiateMultipartUploadResult>'\n"
#define PARTS_ARRIVE "match=PUT status=200 header='ETag: \"1\"'\n"

static const struct test_server *server;

static void serve(const char *rules)
{
    server = faulty_start("www", rules);
    text_file("www/bucket/prefix/file", "content");
    setenv("AWS_ENDPOINT_URL", server->url, 1);
}

static struct remote *bucket(void)
{
    return test_remote("s3://bucket/prefix");
}

static void set_keys(void)
{
    setenv("AWS_ACCESS_KEY_ID", "FROM_ENVIRONMENT", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
}

static void set_process(const char *expiry)
{
    text_file(".aws/config", "[default]\ncredential_process = echo >> runs; cat keys.json\n");
    text_file("keys.json",
              "{\"Version\": 1, \"AccessKeyId\": \"FROM_PROCESS\", \"SecretAccessKey\": \"secret\","
              " \"SessionToken\": \"token\", \"Expiration\": \"%s\"}",
              expiry);
}

static void access_is_anonymous_without_keys(void **state)
{
    (void)state;
    serve("");
    assert_ok(download(bucket(), "file"));
    assert_got("www/bucket/prefix/file");
    assert_int_equal(faulty_count(server, "Authorization"), 0);
}

static void profile_gives_keys_and_region_unless_the_environment_does(void **state)
{
    (void)state;
    serve("");
    setenv("AWS_PROFILE", "team", 1);
    text_file(".aws/credentials", "[default]\r\naws_access_key_id=OTHER\r\n\r\n[team]\r\n"
                                  "AWS_ACCESS_KEY_ID = FROM_FILE\r\naws_secret_access_key = a/b\r\n"
                                  "aws_session_token = token==\r\n");
    text_file(".aws/config", "[profile team]\ns3 =\n  region = nested\nregion = eu-north-1\n");
    struct remote *from_file = bucket();
    assert_ok(download(from_file, "file"));
    shell("grep 'Credential=FROM_FILE/[0-9]*/eu-north-1/s3/' www.log | grep -q 'token: token=='");

    set_keys();
    struct remote *from_environment = bucket();
    assert_ok(download(from_environment, "file"));
    shell("grep Credential=FROM_ENVIRONMENT www.log | grep -qv token");
    const struct digest identities[] = {remote_identity(from_file),
                                        remote_identity(from_environment)};
    assert_false(digest_equal(&identities[0], &identities[1]));
}

static void unusable_profile_is_refused(void **state)
{
    (void)state;
    struct remote *remote = NULL;
    setenv("AWS_PROFILE", "team", 1);
    assert_fails(remote_open(test_net(), "s3://bucket", &remote), DBGFS_CORRUPT, "no profile");
    text_file(".aws/config", "[profile team]\nsso_session = work\n");
    assert_fails(remote_open(test_net(), "s3://bucket", &remote), DBGFS_CORRUPT, "uses SSO");
    setenv("AWS_ACCESS_KEY_ID", "ID", 1);
    assert_fails(remote_open(test_net(), "s3://bucket", &remote), DBGFS_SYSTEM, "and a secret");
}

static void credential_process_runs_again_only_once_its_keys_expire(void **state)
{
    (void)state;
    serve("");
    set_process("2001-01-01T00:00:00Z");
    struct remote *remote = bucket();
    shell("test ! -e runs");
    assert_ok(download(remote, "file"));
    set_process("2999-01-01T00:00:00.5+02:00");
    assert_ok(download(remote, "file"));
    assert_ok(download(remote, "file"));
    shell("test $(wc -l < runs) = 2");
    assert_int_equal(faulty_count(server, "Credential=FROM_PROCESS"), 3);
}

static void faulty_credential_process_is_a_failure(void **state)
{
    (void)state;
    serve("");
    text_file(".aws/config", "[default]\ncredential_process = false\n");
    assert_fails(download(bucket(), "file"), DBGFS_SYSTEM, "credential_process: it failed");
    text_file(".aws/config", "[default]\ncredential_process = exec yes\n");
    assert_fails(download(bucket(), "file"), DBGFS_SYSTEM, "printed over 1 MiB");
    set_process("tomorrow");
    assert_fails(download(bucket(), "file"), DBGFS_SYSTEM, "Expiration");

    text_file(".aws/config", "[default]\ncredential_process = exec sleep 100\n");
    struct interruption interruption;
    interrupt_soon(&interruption);
    struct remote_info info;
    assert_fails(remote_stat(bucket(), "file", &interruption.watch, &info), DBGFS_CANCELLED, "");
    pthread_join(interruption.thread, NULL);
}

static void wrong_region_is_corrected_and_remembered(void **state)
{
    (void)state;
    serve("times=1 status=301 header='x-amz-bucket-region: eu-west-3'");
    set_keys();
    struct remote *remote = bucket();
    assert_ok(download(remote, "file"));
    assert_ok(download(remote, "file"));
    assert_int_equal(faulty_count(server, "/eu-west-3/s3/"), 2);
    faulty_set_rules(server, "times=1 status=400 body='<Error><Region>sa-east-1</Region></Error>'");
    assert_ok(download(remote, "file"));
    assert_int_equal(faulty_count(server, "/sa-east-1/s3/"), 1);
}

static void denial_is_a_miss_only_where_listing_is_denied_too(void **state)
{
    (void)state;
    serve("status=403 " S3_ERROR("AccessDenied"));
    struct remote *remote = bucket();
    struct remote_info info;
    assert_fails(download(remote, "file"), DBGFS_ABSENT, "without the right to list");
    assert_fails(remote_stat(remote, "file", NULL, &info), DBGFS_ABSENT, "not found");
    assert_int_equal(faulty_count(server, "list-type"), 1);

    faulty_set_rules(server, "match=list-type status=200\nstatus=403 " S3_ERROR("AccessDenied"));
    assert_fails(download(bucket(), "file"), DBGFS_SYSTEM, "AccessDenied");
    faulty_set_rules(server, "status=403 " S3_ERROR("ExpiredToken"));
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "ExpiredToken");
    assert_fails(remote_stat(remote, "file", NULL, &info), DBGFS_SYSTEM, "ExpiredToken");
}

static struct dbgfs_error *ignore_entry(void *context, const struct s3_entry *entry)
{
    (void)context, (void)entry;
    return NULL;
}

static void bad_listing_is_a_failure(void **state)
{
    (void)state;
    serve("login");
    assert_fails(s3_list(bucket(), "", true, NULL, ignore_entry, NULL), DBGFS_SYSTEM, "not a list");
    faulty_set_rules(server, "status=200 body='<ListBucketResult><Contents>'");
    assert_fails(s3_list(bucket(), "", true, NULL, ignore_entry, NULL), DBGFS_SYSTEM, "XML");
    faulty_set_rules(server,
                     "status=200 body='<ListBucketResult><IsTruncated>true</IsTruncated>"
                     "<NextContinuationToken>a</NextContinuationToken></ListBucketResult>'");
    assert_fails(s3_list(bucket(), "", true, NULL, ignore_entry, NULL), DBGFS_SYSTEM, "next page");
}

static struct dbgfs_error *put_small(const char *expected)
{
    return s3_put(bucket(), "file", expected, (struct extent){.fd = -1}, NULL);
}

static struct dbgfs_error *put_large(struct net_watch *watch)
{
    shell("truncate -s 17M large");
    struct extent content = fixture_open("large");
    struct dbgfs_error *error = s3_put(bucket(), "large", NULL, content, watch);
    file_close(&content.fd);
    return error;
}

static void failed_or_cancelled_upload_is_aborted(void **state)
{
    (void)state;
    serve(UPLOAD_STARTS
          "match=partNumber=2 status=403 " S3_ERROR("AccessDenied") "\n" PARTS_ARRIVE);
    assert_fails(put_large(NULL), DBGFS_SYSTEM, "AccessDenied");
    faulty_set_rules(server, UPLOAD_STARTS PARTS_ARRIVE "status=200 " S3_ERROR("InternalError"));
    assert_fails(put_large(NULL), DBGFS_SYSTEM, "InternalError");
    assert_int_equal(faulty_count(server, "DELETE /bucket/prefix/large?uploadId=a%2Fb "), 2);

    faulty_set_rules(server, UPLOAD_STARTS "match=PUT hang");
    struct interruption interruption;
    interrupt_soon(&interruption);
    assert_fails(put_large(&interruption.watch), DBGFS_CANCELLED, "");
    pthread_join(interruption.thread, NULL);
    assert_int_equal(faulty_count(server, "DELETE"), faulty_count(server, "?uploads="));
}

static void upload_that_another_job_finished_succeeds(void **state)
{
    (void)state;
    serve(UPLOAD_STARTS PARTS_ARRIVE "match=POST status=404 " S3_ERROR("NoSuchUpload"));
    assert_fails(put_large(NULL), DBGFS_SYSTEM, "NoSuchUpload");
    shell("cp large www/bucket/prefix/");
    assert_fails(put_large(NULL), DBGFS_SYSTEM, "NoSuchUpload");

    struct extent content = fixture_open("large");
    struct dbgfs_id_text checksum;
    assert_ok(s3_checksum(content, &checksum));
    file_close(&content.fd);
    faulty_set_rules(server, "%s\nheader='" REMOTE_CHECKSUM_HEADER ": %s'",
                     UPLOAD_STARTS PARTS_ARRIVE "match=POST status=404 " S3_ERROR("NoSuchUpload"),
                     checksum.hex);
    assert_ok(put_large(NULL));
}

static void passing_errors_of_an_upload_are_retried(void **state)
{
    (void)state;
    serve(UPLOAD_STARTS "match=PUT times=1 status=400 " S3_ERROR(
        "RequestTimeout") "\n" PARTS_ARRIVE
                          "times=1 status=200 " S3_ERROR(
                              "InternalError") "\n"
                                               "status=200 "
                                               "body='<CompleteMultipartUploadResult/>'");
    assert_ok(put_large(NULL));
}

static void write_that_lost_a_race_is_stale(void **state)
{
    (void)state;
    serve("status=409 " S3_ERROR("ConditionalRequestConflict"));
    assert_fails(put_small(""), DBGFS_STALE, "Conflict");
    faulty_set_rules(server, "status=404 " S3_ERROR("NoSuchKey"));
    assert_fails(put_small("\"1\""), DBGFS_STALE, "not found");
}

static void server_without_conditions_gets_a_plain_write(void **state)
{
    (void)state;
    serve("times=1 status=501 " S3_ERROR("NotImplemented") "\n" PARTS_ARRIVE);
    assert_ok(put_small(""));
    assert_int_equal(faulty_count(server, "PUT"), 2);
    assert_int_equal(faulty_count(server, "If-None-Match"), 1);
}

static void login_page_is_not_a_finished_upload(void **state)
{
    (void)state;
    serve("login");
    assert_fails(put_small(NULL), DBGFS_SYSTEM, "not S3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NETWORK_TEST(access_is_anonymous_without_keys),
        NETWORK_TEST(profile_gives_keys_and_region_unless_the_environment_does),
        NETWORK_TEST(unusable_profile_is_refused),
        NETWORK_TEST(credential_process_runs_again_only_once_its_keys_expire),
        NETWORK_TEST(faulty_credential_process_is_a_failure),
        NETWORK_TEST(wrong_region_is_corrected_and_remembered),
        NETWORK_TEST(denial_is_a_miss_only_where_listing_is_denied_too),
        NETWORK_TEST(bad_listing_is_a_failure),
        NETWORK_TEST(failed_or_cancelled_upload_is_aborted),
        NETWORK_TEST(upload_that_another_job_finished_succeeds),
        NETWORK_TEST(passing_errors_of_an_upload_are_retried),
        NETWORK_TEST(write_that_lost_a_race_is_stale),
        NETWORK_TEST(server_without_conditions_gets_a_plain_write),
        NETWORK_TEST(login_page_is_not_a_finished_upload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
