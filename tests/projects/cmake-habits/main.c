#include <dlfcn.h>
#include <stdio.h>

int object(void), layer(void), fetched(void), by_interface(void);

int main(void) {
  int (*module)(void) = (int (*)(void))dlsym(dlopen(MODULE, RTLD_NOW), "module");
  printf("%d %d %d %d %d\n", object(), layer(), fetched(), module(), by_interface());
}
