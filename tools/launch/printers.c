#include "launch/printers.h"

#include "launch/debugger.h"

/*
 * gdb seeks a library's script by the library's path, so under a sysroot it finds none. This takes
 * the script of the same library, in any version, from gdb's own directories. Such scripts import
 * from a directory that they reckon from the library's path, so each is shown the path that it was
 * installed for: the other would import from the sysroot.
 */
static const char loader[] =
    "import gdb, os, re, warnings\\n"
    /* The scripts may be for an older Python than this gdb's. */
    "warnings.filterwarnings('ignore', category=SyntaxWarning)\\n"
    "scripts = [(name, top, os.path.join(directory, name))\\n"
    "    for top in (gdb.parameter('data-directory') + '/auto-load', '/usr/share/gdb/auto-load')\\n"
    "    for directory, _, names in os.walk(top) for name in names if name.endswith('-gdb.py')]\\n"
    "class Installed:\\n"
    "    def __init__(self, objfile, filename):\\n"
    "        self.objfile, self.filename = objfile, filename\\n"
    "    def __getattr__(self, name):\\n"
    "        return getattr(self.objfile, name)\\n"
    "def stem(name):\\n"
    "    return re.sub(r'([.]so[.][0-9]+)[.0-9]*$', lambda match: match.group(1), name)\\n"
    "def load(event):\\n"
    "    objfile = event.new_objfile\\n"
    "    directory, name = os.path.split(objfile.filename or '')\\n"
    "    found = [(top, path) for script, top, path in scripts if stem(script[:-7]) == "
    "stem(name)]\\n"
    "    if not found or objfile.owner or not directory.startswith(tree)"
    " or not gdb.parameter('auto-load python-scripts'):\\n"
    "        return\\n"
    "    top, path = max(found, key=lambda each: (os.path.exists(each[1][len(each[0]):-7]),\\n"
    "        os.path.basename(os.path.dirname(each[1])) == os.path.basename(directory)))\\n"
    "    usual = gdb.current_objfile\\n"
    "    gdb.current_objfile = lambda: Installed(objfile, path[len(top):-7])\\n"
    "    try:\\n"
    "        with open(path, 'rb') as file:\\n"
    "            code = compile(file.read(), path, 'exec')\\n"
    "        exec(code, {'gdb': gdb, '__file__': path, '__name__': '__main__'})\\n"
    "    finally:\\n"
    "        gdb.current_objfile = usual\\n"
    "gdb.events.new_objfile.connect(load)\\n";

void printers_load(const char *tree, struct texts *options)
{
    debugger_add_setting(CLIENT_GDB, options, "python exec(\"%s\", {'tree': '%s'})", loader, tree);
}
