#include <cstdio>

extern "C" int FUNCTION();

int main() { std::printf("%d\n", FUNCTION()); }
