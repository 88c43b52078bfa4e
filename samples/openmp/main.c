#include <stdio.h>

long sum_of_squares(int count);

int main(void) {
  const long sum = sum_of_squares(100);
  printf("sum %ld: %s\n", sum, sum == 338350 ? "ok" : "WRONG");
  return sum != 338350;
}
