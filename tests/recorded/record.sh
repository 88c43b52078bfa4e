#!/bin/bash
# Records what tools say, for the unit tests of our readers.
#   record.sh dpcpp-2025.3 PREFIX    a DPC++, into a folder of that name
#   record.sh linkers | hosts        the system's linkers, or its g++ and clang++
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
