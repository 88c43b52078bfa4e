#!/bin/bash
# Records what tools say, for the unit tests of our readers.
#   record.sh dpcpp-2025.3 PREFIX    a DPC++, into a folder of that name
#   record.sh steps PREFIX           each step of a build of launches.cpp, by g++ and a DPC++
#   record.sh linkers | hosts        the system's linkers, or its g++ and clang++
#   record.sh lambdas                what g++ and clang++ print of lambdas.cpp
#   record.sh headers PREFIX         what a DPC++ prints of headers.cpp
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$here/$1
mkdir -p "$out"
cd "$(mktemp -d)"

case $1 in
dpcpp-*)
  cp "$here/kernels.cpp" . && cp -r "$here/../../sycl_tool/dpcpp/include/sycl_tool" .
  "$2/bin/icpx" -fsycl -fsycl-device-only -w -I. kernels.cpp -o kernels.bc -Xclang -fsycl-int-header=header \
    -Xclang -fdump-record-layouts -Xclang -fdump-record-layouts-canonical >"$out/layouts.txt"
  cp header "$out/header.txt"
  ;;
steps)
  cp "$here/launches.cpp" . && cp -r "$here/../../sycl_tool/dpcpp/include/sycl_tool" .
  both=(-w -O1 -I. "-ffile-prefix-map=$PWD=." launches.cpp)
  host=(-g -gz -gno-record-gcc-switches -fPIC -c -DSYCL_EXTERNAL= -D__SYCL_TOOL_HOOK "${both[@]}")
  g++ "${host[@]}" -fno-gnu-unique -D__SYCL_TOOL_OWN_HOST -o "$out/gcc.o"
  g++ "${host[@]}" -fno-gnu-unique -D__SYCL_TOOL_OWN_HOST -DWIDER -o "$out/gcc-wider.o"
  "$2/bin/icpx" "${host[@]}" -gz=none -Xclang -fsycl-is-host -o dpcpp.o
  objcopy --compress-debug-sections dpcpp.o "$out/dpcpp.o"
  "$2/bin/icpx" -fsycl -fsycl-device-only "${both[@]}" -include sycl_tool/describe.hpp -o "$out/device.bc" \
    -Xclang -fsycl-int-header="$out/header.txt" \
    -Xclang -fdump-record-layouts -Xclang -fdump-record-layouts-canonical >"$out/layouts.txt"
  "$2/bin/compiler/clang-offload-bundler" -type=o -targets=sycl-spir64-unknown-unknown,host-x86_64-unknown-linux-gnu \
    -input="$out/device.bc" -input=dpcpp.o -output=fat.o
  "$2/bin/icpx" -fsycl -fsycl-link -fPIC fat.o -o images.o
  objcopy --strip-unneeded images.o "$out/images.o"
  "$2/bin/icpx" -### -fsycl --no-offload-new-driver -c launches.cpp 2>&1 | grep '^ ' |
    sed -E "s|$2|@PREFIX@|g; s|$PWD|.|g; s|/tmp/icpx-[^/]*/||g" >"$out/jobs.txt"
  ;;
headers)
  cp "$here/headers.cpp" .
  "$2/bin/icpx" -fsyntax-only -fno-color-diagnostics -Xclang -ast-dump headers.cpp >"$out/dump.txt"
  ;;
lambdas)
  cp "$here/lambdas.cpp" .
  g++ -S -fdump-tree-omplower-uid="$out/gcc.txt" lambdas.cpp
  clang++-19 -fsyntax-only -Xclang -fsycl-is-host -Xclang -ast-dump=json -Xclang -ast-dump-filter=packed lambdas.cpp |
    python3 -c 'import json, sys
kept = lambda pairs: {key: value for key, value in pairs if key not in ("loc", "range", "definitionData")}
print(json.dumps(json.load(sys.stdin, object_pairs_hook=kept)))' >"$out/clang.json"
  ;;
linkers)
  echo 'int used(void); int main(void) { return used(); }' | gcc -c -x c - -o main.o
  for name in used spare; do echo "int $name(void) { return 0; }" | gcc -c -x c - -o $name.o; done
  ar rcs 'lib (1).a' used.o spare.o
  for linker in bfd gold lld mold; do
    ld.$linker -e main main.o 'lib (1).a' --trace --trace -Map="$out/$linker.map" >"$out/$linker.trace"
  done
  ;;
hosts)
  options=(-Wp,-DHIDDEN=1 -Xpreprocessor -UOTHER -O2 -funsigned-char -S -x c++ /dev/null)
  g++ -### "${options[@]}" 2>&1 | grep '^ \|^COLLECT_GCC_OPTIONS' >"$out/gcc.txt"
  clang++-19 -### -frecord-command-line "${options[@]}" 2>&1 | sed "s|$PWD|.|g" >"$out/clang.txt"
  ;;
esac
