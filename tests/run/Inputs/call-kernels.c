#include <stdio.h>
#include <stdlib.h>

#include "libkernels.h"

int main(void) {
    filled_results filled;
    _mlir_ciface_filled(&filled, 3, 7);
    int16_t *data = filled.result0.aligned;
    printf("%d %d %d %d\n", (int)filled.result1, data[0], data[1], data[2]);
    free(filled.result0.allocated);

    complex_f32 turned;
    _mlir_ciface_turned(&turned, 1, 2);
    printf("%g %g\n", turned.real, turned.imaginary);
}
