"""The SCons half of the transparency oracle: what projects write, with and without the tool.

Each idiom is a build file in which TOOL marks a place where the tool may be loaded.
"""

_PROGRAM = "\nenv.Program('app', ['main.cpp', env.Library('part', ['part.cpp', 'c.c'])])"
_TEMPFILE = "${TEMPFILE('%s', '$%sSTR')}"

FILES = {
    "main.cpp": '#include <cstdio>\nint part();\nint main() { std::printf("%d", part()); }',
    "part.cpp": '#include "part.hpp"\nextern "C" int c();\nint part() { return PART + c(); }',
    "part.hpp": "#define PART 40",
    "c.c": "int c(void) { return 2; }",
    "launch": '#!/bin/sh\nexec "$@"',
}
_EDITS = {
    "nothing": "",
    "strings": "env.Append(CXXCOMSTR='Compiling $SOURCE'); env.SetDefault(LINKCOMSTR='Linking')",
    "a list as a string": "env.Append(CXXCOMSTR=['Compiling $SOURCE'])",
    "an edit": "env['LINKCOM'] = env['LINKCOM'].replace('$_LIBFLAGS', '$_LIBFLAGS -lm')",
    "temporary files": "env['MAXLINELENGTH'] = 10\n"
    "for n in ('CXXCOM', 'LINKCOM'): env[n + 'STR'] = n + ' $TARGET'; "
    f"env[n] = {_TEMPFILE!r} % (env[n], n)",
    "a list of actions": "env['LINKCOM'] = [env['LINKCOM'], 'cp $TARGET ${TARGET}.copy']",
    "a function in a list": "env['CXXCOM'] = [env['CXXCOM'], Action(lambda **_: 0, 'Done')]",
    "several lines": "env['CXXCOM'] = '@echo $CXX $SOURCE\\n' + env['CXXCOM']",
    "shell syntax": "env['CXXCOM'] = 'echo $CXX -c $SOURCE >> log && A=1 $OWN 2>&1 | cat'; "
    "env['OWN'] = '$CXX -o $TARGET -c $SOURCE'",
    "a launcher in CXX": "env['CXX'] = '$( %s $) g++' % ARGUMENTS.get('launcher', '')",
    "a launcher in CXXCOM": "env['CXXCOM'] = './launch ' + env['CXXCOM']",
    "unsigned flags": "env.Append(CCFLAGS=['$(', '-DL=' + ARGUMENTS.get('launcher', ''), '$)'])",
    "an own spawn": "import shlex, subprocess\n"
    "env['SPAWN'] = lambda *a: subprocess.call(shlex.split(' '.join(a[3])), env=a[4])",
    "a print function": "env['PRINT_CMD_LINE_FUNC'] = lambda s, t, *_: print('Making', t[0])",
    "an own depfile": "env.Append(CCFLAGS='-MMD -MF ${TARGET}.dep')",
    "quoted macros": "env.Append(CPPDEFINES={'TEXT': '\\\\\"a b\\\\\"'})",
    "another linker driver": "env.Replace(LINK='gcc', LIBS=['stdc++'])",
    "a raw linker": "env.Command('all.o', env.Object('c.c'), '$LINK -r -o $TARGET $SOURCES', "
    "LINK='ld')",
    "an own command": "env.Command('main.ii', 'main.cpp', '$CXX -E -P $SOURCE > $TARGET')",
    "an ignored header": "env.Ignore('part.o', 'part.hpp')",
    "a later tool": "env.Tool('g++'); env.Tool('gnulink')",
    "a cache": "CacheDir('cache')",
    "stored dependencies": "SetOption('implicit_cache', 1)",
    "a check": "c = Configure(env); c.CheckCXXHeader('zstd.h'); c.CheckLib('m'); c.Finish()",
}
IDIOMS = {
    name: f"env = Environment()\nTOOL\n{edit}\nTOOL{_PROGRAM}" for name, edit in _EDITS.items()
}
