"""Works out which headers of SYCL and of oneMKL a file needs, from the toolchain's own headers.

`survey` has clang dump all of a library, `declarations` reads the dump, and `rules` turns that into
the conditions under which a header matters. `skeletons` makes the stand-in for a header that does
not. `index` keeps both for each toolchain, and chooses for a file.
"""
