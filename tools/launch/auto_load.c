#include "launch/auto_load.h"

#include "launch/debugger.h"

/*
 * gdb seeks a library's script by the library's path, so under a sysroot it finds none. This takes
 * the script of the same library, in any version, from gdb's own directories. Such scripts import
 * from a directory that they reckon from the library's path, so each is shown the path that it was
 * installed for: the other would import from the sysroot.
 */
static const char printer_loader[] =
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

/*
 * gdb trusts its debug directory, and many users have it trust "/". But a core chooses the names of
 * its libraries, and with ".." those reach any file in the tree, original bytes and all. An entry
 * that covers the tree gives way to patterns for every path that parts from the tree's below it.
 */
static const char safe_path_filter[] =
    "import fnmatch, gdb\\n"
    "own = [each for each in gdb.parameter('debug-file-directory').split(':')\\n"
    "    if each not in ('', tree)]\\n"
    "def narrow(entry):\\n"
    "    top = '/'.join(tree.split('/')[:entry.rstrip('/').count('/') + 1])\\n"
    "    if not fnmatch.fnmatchcase(top, entry.rstrip('/')):\\n"
    "        return [entry]\\n"
    "    return [tree[:i] + ('?*' if tree[i] == '/' else '[!%s]*' % tree[i])\\n"
    "        for i in range(len(top) + 1, len(tree))]\\n"
    "entries = gdb.parameter('auto-load safe-path')\\n"
    "entries = entries.replace('$debugdir', ':'.join(own) or '/dev/null')\\n"
    "kept = [each for entry in entries.split(':') for each in narrow(entry)]\\n"
    "gdb.execute('set auto-load safe-path ' + (':'.join(kept) or '/dev/null'))\\n";

static void add_python(const char *code, const char *tree, struct texts *options)
{
    debugger_add_setting(CLIENT_GDB, options, "python exec(\"%s\", {'tree': '%s'})", code, tree);
}

void auto_load_host_printers(const char *tree, struct texts *options)
{
    add_python(printer_loader, tree, options);
}

void auto_load_distrust(const char *tree, struct texts *options)
{
    add_python(safe_path_filter, tree, options);
}
