"""The one table that says where each compiler option goes."""

import re
from enum import Enum
from typing import NamedTuple


class Route(Enum):
    PREPROCESSOR = "every pass, as preprocessor input"
    BOTH = "every pass"
    HOST = "the host pass, whichever compiler runs it"
    OWN_HOST = "your own host compiler only"
    EACH = "each compiler that accepts it"
    WARNING = "the host pass; a `-Wno-` that DPC++ knows also quiets the device pass"
    CLANG = "the device pass, and a host pass that clang or DPC++ runs"
    DPCPP = "every pass that DPC++ runs"
    DEVICE_LINK = "every pass that DPC++ runs, and the device link, also of a later command"
    OPENMP = "the OpenMP compiler"
    LINK = "the host link"
    LIBRARY = "sycl-tool, which adds that library's headers and files"
    RESPELLED = "sycl-tool, which spells it as the compiler that gets it does"
    WHOLE_COMMAND = "DPC++'s own driver, which runs the whole command, with a note"
    DEPENDENCIES = "sycl-tool, which writes one depfile for all passes"
    DRIVER = "sycl-tool, which acts on it"
    INPUT = "an input file"


# A final * takes any ending. A final ~ takes a value, joined or as the next word. A final ^ takes
# the next word. The longest match wins.
TABLE = {
    Route.PREPROCESSOR: "-D~ -U~ -I~ -isystem~ -iquote~ -idirafter~ -include~ -imacros~",
    Route.BOTH: """
        -std=* -ansi -O* -g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -w -pthread -march=* -mavx* -mno-avx*
        -msse* -mssse3 -mfma -mf16c -ffast-math -fno-fast-math -ffp-contract=* -ffinite-math-only
        -fno-finite-math-only -funsafe-math-optimizations -fno-unsafe-math-optimizations
        -fmath-errno -fno-math-errno -fsigned-zeros -fno-signed-zeros -fassociative-math
        -freciprocal-math -fexceptions -fno-exceptions -frtti -fno-rtti -fsigned-char
        -funsigned-char -fshort-enums -fshort-wchar -fpack-struct* -fchar8_t -fno-char8_t -fwrapv
        -fstrict-aliasing -fno-strict-aliasing -fno-strict-overflow -fms-extensions
        -fno-operator-names -fsized-deallocation -ftemplate-depth* -fconstexpr-depth=* -trigraphs
        -funroll-loops -fno-unroll-loops -ffile-prefix-map=* -fmacro-prefix-map=*
        -fdebug-prefix-map=* -fno-signed-char -fno-unsigned-char -fno-short-enums -fno-short-wchar
        -fno-pack-struct -mms-bitfields -fno-wrapv -fno-access-control -faligned-new*
        -fno-gnu-keywords -fno-elide-constructors -fcx-limited-range
    """,
    Route.HOST: """
        -fPIC -fpic -fPIE -fpie -fno-PIC -fno-pic -fno-PIE -fno-pie -m* -fvisibility* -fopenmp
        -fopenmp=* -fopenmp-simd -fno-openmp -fsanitize* -fno-sanitize* --coverage -fprofile-arcs
        -ftest-coverage -fstack-protector* -fno-stack-protector -fstack-clash-protection
        -fcf-protection* -fomit-frame-pointer -fno-omit-frame-pointer -ffunction-sections
        -fdata-sections -fno-plt -fno-inline -fno-builtin* -ftls-model=* -pg -pedantic*
        -fno-semantic-interposition -fvisibility-ms-compat
    """,
    Route.OWN_HOST: """
        -flto* -fno-lto -ffat-lto-objects -fno-fat-lto-objects -gsplit-dwarf -pipe -Wa,*
        -Xassembler^ -Xpreprocessor^ --param^ --param=* -B~ -specs=* -specs^ --sysroot=*
        --sysroot^ -isysroot~ -nostdinc* -stdlib=* --gcc-toolchain=* --gcc-install-dir=* -target^
        --target=* -dumpbase^ -dumpbase-ext^ -dumpdir^ -aux-info^ -iprefix~ -iwithprefix~
        -iwithprefixbefore~ -imultilib~ -wrapper^ -save-temps* --save-temps* -MJ~ -include-pch^
        -fmodules-ts -fmodule-mapper=* -fdeps-* -fmodule-header* -fdump-* -fopt-info*
        -fsave-optimization-record* -mrtd
    """,
    Route.EACH: """
        --analyzer-output^ -b^ -cxx-isystem^ -darwin-target-variant^ -darwin-target-variant-triple^
        -dependency-dot^ -dependency-file^ -dsym-dir^ -fexperimental-openacc-macro-override^
        -fmodules-user-build-path^ -F^ -G^ -hlsl-entry^ -iapinotes-modules^ -iexternal^
        -iframework^ -iframeworkwithsysroot^ -imultiarch^ -isystem-after^ -ivfsoverlay^
        -ivfsoverlay-lib^ -iwithsysroot^ -meabi^ -mllvm-lto^ -mmlir^ -module-dependency-dir^
        -mthread-model^ -pc^ -pch-use^ -serialize-diagnostics^ -stdlib++-isystem^ -vfsoverlay^
        -working-directory^ -Xanalyzer^ -Xclangas^ --config^
    """,
    Route.WARNING: "-W* -fdiagnostics-* -fno-diagnostics-* -fmax-errors=* -fmessage-length=*",
    Route.CLANG: """
        -Xclang^ -mllvm^ -ferror-limit=* -fcolor-diagnostics -fno-color-diagnostics
        -fconstexpr-steps=* -fbracket-depth=* -gline-tables-only -fstandalone-debug
        -fno-limit-debug-info -fdebug-info-for-profiling -fvectorize -fno-vectorize -fslp-vectorize
        -fno-slp-vectorize -fhonor-nans -fhonor-infinities -fno-honor-nans -fno-honor-infinities
        -fapprox-func -fdenormal-fp-math=* -Rpass*
        -Qunused-arguments -ftime-trace* -Weverything -Wmost -Wdocumentation* -Wthread-safety*
        -Wshorten-64-to-32 -Wnewline-eof -Wcomma -Wunused-lambda-capture -Wunused-private-field
        -Wmissing-variable-declarations -Wconditional-uninitialized -Wloop-analysis -Wshadow-all
        -Wgnu* -Wno-gnu* -Wno-c++98-compat* -Wno-unknown-warning-option
        -Wno-unused-command-line-argument -Wno-pass-failed -Wno-unknown-cuda-version -Xclang=*
    """,
    Route.DPCPP: """
        -sycl-std=* -Xsycl-target-frontend^ -Xsycl-target-frontend=*^ -Xarch_*^ -Wsycl* -Wno-sycl*
        -fsycl-unnamed-lambda -fno-sycl-unnamed-lambda -fsycl-id-queries-*
        -fno-sycl-id-queries-fit-in-int -fsycl-decompose-functor -fno-sycl-decompose-functor
        -fsycl-default-sub-group-size^ -fsycl-default-sub-group-size=* -fsycl-device-obj=*
        -fsycl-use-bitcode -fno-sycl-use-bitcode -fsycl-disable-range-rounding
        -fsycl-exp-range-rounding -fsycl-range-rounding=* -fsycl-early-optimizations
        -fno-sycl-early-optimizations -fsycl-enable-function-pointers -fsycl-explicit-simd
        -fno-sycl-explicit-simd -fsycl-force-inline-kernel-lambda
        -fno-sycl-force-inline-kernel-lambda -fsycl-optimize-non-user-code -fsycl-cuda-compatibility
        -fno-sycl-cuda-compatibility -fno-sycl-esimd-build-host-code -fsycl-rtc-mode
        -fno-sycl-rtc-mode -fno-sycl-pstl-offload -fsycl-footer-path=* -fno-sycl-use-footer
        -fsycl-rdc -qopt* -qno-* -qopenmp-* -qoverride-limits -qunknown-option-as-warning -ax* -ipo
        -no-ipo -fimf-* -fma -no-fma -ftz -no-ftz -fgpu-* -fno-gpu-* -fcuda-* -fno-cuda-* -Rno-*
        -fintel-* -fno-intel-* -static-intel -shared-intel -no-intel-lib* --offload-inc
        --no-offload-inc
    """,
    Route.DEVICE_LINK: """
        -fsycl-* -fno-sycl-* -Xs~ -Xsycl-target-backend^ -Xsycl-target-backend=*^
        -Xsycl-target-linker^ -Xsycl-target-linker=*^ -Xcuda-ptxas^ -Xcuda-fatbinary^
        -Xdevice-post-link^ -Xdevice-post-link=*^ -Xspirv-translator^ -Xspirv-translator=*^
        -Xspirv-to-ir-wrapper^ -Xspirv-to-ir-wrapper=*^ -fsycl-device-code-split*
        -fno-sycl-device-code-split-esimd -fsycl-device-lib* -fno-sycl-device-lib*
        -fsycl-max-parallel-link-jobs=* -fsycl-allow-device-* -fno-sycl-allow-device-*
        -fsycl-embed-ir -fsycl-fp64-conv-emu -fsycl-fp32-prec-sqrt -fsycl-dead-args-optimization
        -fno-sycl-dead-args-optimization -fsycl-instrument-device-code
        -fno-sycl-instrument-device-code -fsycl-link-huge-device-code -flink-huge-device-code
        -fno-link-huge-device-code -fsycl-add-default-spec-consts-image
        -fno-sycl-add-default-spec-consts-image -fsycl-remove-unused-external-funcs
        -fno-sycl-remove-unused-external-funcs -fsycl-esimd-force-stateless-mem
        -fno-sycl-esimd-force-stateless-mem -fsycl-preserve-device-nonsemantic-metadata
        -fsycl-use-spirv-backend-for-spirv-gen -fsycl-target-loopopt -fsycl-dump-device-code=*
        -save-offload-code=* -fpreview-breaking-changes -nolibsycl -ftarget-* -fno-target-*
        -fp-model^ -fp-model=* -ffp-model=* -foffload-* -fno-offload-* --offload-compress*
        --no-offload-compress --offload-jobs=* --offloadlib --no-offloadlib -fno-bundle-offload-arch
        --cuda-* --no-cuda-* --ptxas-path=* --rocm-* -nogpulib -nocudalib -fno-sycl-libspirv
        -fsycl-libspirv-path=* -device-math-lib=*
    """,
    Route.OPENMP: """
        -fopenmp-targets=* -Xopenmp-target^ -Xopenmp-target=*^ -Xopenmp-target-*^ -fopenmp-version=*
        -fopenmp-offload-* -fopenmp-assume-* -fopenmp-target-* --libomptarget-*
    """,
    Route.LIBRARY: "-qmkl -qmkl=* -qmkl-ilp64* -qmkl-sycl-impl=* -mkl -mkl=* -qtbb -tbb",
    Route.RESPELLED: """
        -xPROCESSOR -fiopenmp -qopenmp -qopenmp-simd -qno-openmp --offload-arch=*
        --offload-targets=* --offload-device-only --offload-host-only --offload-host-device
        -Xoffload-linker*^ -fno-sycl-rdc -fno-gpu-rdc
    """,
    Route.WHOLE_COMMAND: """
        -fsycl-pstl-offload* -fsyclbin* -fintelfpga -fsycl-force-target=* -fno-sycl-link-spirv
        --no-offload-arch=* --offload-arch-tool=* --offload=* --offload-link --sycl-link
        -fembed-offload-object=* -qactypes -qdaal* -qipp* -emit-llvm
    """,
    Route.LINK: """
        -l~ -L~ -Wl,* -Xlinker^ -u~ -e^ -T~ -z~ -r -s -shared -shared-* -static -static-pie
        -static-* -pie -no-pie -rdynamic -nostdlib* -nodefaultlibs -nostartfiles -fuse-ld=*
        --ld-path=* -rpath^
    """,
    Route.DEPENDENCIES: "-M -MM -MD -MMD -MP -MG -MF~ -MT~ -MQ~",
    Route.DRIVER: """
        -c -S -E -fsyntax-only -o~ -x~ -fsycl -fno-sycl -fsycl-targets=* -fsycl-device-only
        -fsycl-host-only -fsycl-host-compiler=* -fsycl-host-compiler-options=* -fsycl-link
        -fsycl-link=* --offload-new-driver --no-offload-new-driver -Xarch_host^ -Xarch_device^
        -fsycl-help* -ccc-gcc-name^ -fsycl-prelink -fsycl-prelink-from=*
        -Wsycl-tool-* -Wno-sycl-tool-* -Werror=sycl-tool-* -Wno-error=sycl-tool-*
    """,
}
# Each adds a folder to the search for headers.
SEARCH_OPTIONS = ("-iquote", "-I", "-isystem", "-idirafter")
# The back ends of a device link follow these too.
LEVELS = ("-O", "-g", "-g0", "-g1", "-g2", "-g3", "-ggdb")
UNKNOWN = Route.EACH
# Intel's -xSAPPHIRERAPIDS and its kin, as opposed to a language after -x.
FOR_PROCESSOR = "-xPROCESSOR"
_PROCESSOR = re.compile(
    r"-x([A-Z][\w.-]*|host|(core|common|atom)[-_].*|s?sse.*|avx.*"
    r"|\w+(lake|well|bridge|rapids|mont|forest)([-_].*)?)"
)


class Row(NamedTuple):
    name: str
    route: Route
    # The option's value is the next word.
    separate: bool


_EXACT: dict[str, Row] = {}
_PREFIXES: dict[str, Row] = {}
for _route, _patterns in TABLE.items():
    for _pattern in _patterns.split():
        _name = _pattern.rstrip("*~^")
        if "*" not in _pattern:
            _EXACT[_name] = Row(_name, _route, _pattern != _name)
        if "*" in _pattern or "~" in _pattern:
            _PREFIXES[_name] = Row(_name, _route, _pattern.endswith("^"))
_LONGEST = max(map(len, _PREFIXES))


def look_up(word: str) -> Row:
    if word in _EXACT:
        return _EXACT[word]
    if _PROCESSOR.fullmatch(word):
        return _EXACT[FOR_PROCESSOR]
    for end in range(min(len(word), _LONGEST), 1, -1):
        if word[:end] in _PREFIXES:
            return _PREFIXES[word[:end]]
    return Row(word, UNKNOWN, False)
