/* Other name services are shared libraries, perhaps of another glibc than the one linked in. */
#include <nss.h>

__attribute__((constructor)) static void read_users_from_files(void)
{
    __nss_configure_lookup("passwd", "files");
}
