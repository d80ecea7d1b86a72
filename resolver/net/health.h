/*
 * Telling a dead server from a slow one. A debuginfod server may think for a minute before it
 * answers, so silence alone proves nothing. After a second of it, a probe asks the same origin
 * for "HEAD /", which a live server answers at once, with whatever status. A server that leaves
 * both unanswered is set aside: requests fail at once until a probe is answered.
 *
 * Requests that come together can occupy all of a server's threads, so that it answers no probe.
 * So a first burst lets a probe go ahead, and a server that has ever answered is given longer,
 * the more requests it has to work on.
 */
#pragma once

#include "net/pump.h"

#include <stdint.h>

struct health;
struct server;

struct health *health_create(struct pump *pump, int64_t timeout);
void health_destroy(struct health *health);

/* The record of an origin, which lasts as long as `health`. */
struct server *health_server(struct health *health, const char *origin);

/* Fails if the server is set aside. Otherwise, call server_leave when the request is over. */
struct dbgfs_error *server_admit(struct server *server);
void server_leave(struct server *server);

/* Any answer is a sign of life. Safe to call on the pump's thread. */
void server_heard(struct server *server);

/* For a request with no answer since `since`, or 0 if not yet sent: fails if the server is dead. */
struct dbgfs_error *server_await(struct server *server, int64_t since);

/* A request got no answer in this long. If the last one failed too, the server rests as long. */
void server_timed_out(struct server *server, int64_t duration);

/* The server asked to be left alone for this long. */
void server_rest(struct server *server, int64_t duration);

/* Whether its last request failed for good. Retries are then a waste of the user's time. */
bool server_failing(const struct server *server);
void server_set_failing(struct server *server, bool failing);
