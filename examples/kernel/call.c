/* Multiplies a matrix by its transpose, which is the same memory with the strides swapped.
 *
 *   cc -I. examples/kernel/call.c ./libmatmul.so -o call && ./call
 */
#include <stdio.h>

#include "libmatmul.h"

int main(void) {
    double a[2][3] = {{1, 2, 3}, {4, 5, 6}}, c[2][2] = {0};
    memref_2d_f64 matrix = {.aligned = &a[0][0], .sizes = {2, 3}, .strides = {3, 1}};
    memref_2d_f64 transpose = {.aligned = &a[0][0], .sizes = {3, 2}, .strides = {1, 3}};
    memref_2d_f64 product = {.aligned = &c[0][0], .sizes = {2, 2}, .strides = {2, 1}};
    _mlir_ciface_matmul(&matrix, &transpose, &product);
    printf("%g %g\n%g %g\n", c[0][0], c[0][1], c[1][0], c[1][1]);
}
