#include <assert.h>
#include <stdlib.h>

#include "libmodel.h"

/* A write to this would crash. Every second number is an element. */
static const float numbers[] = {-1, 1, -1, 2, -1, 3, -1, 4};

/* Checks that `result` holds first, first + step and so on. Then spoils it, which no other result may notice. */
static void consume(memref_1d_f32 result, int size, float first, float step) {
    assert(result.sizes[0] == size && result.strides[0] == 1);
    for (int i = 0; i < size; i++) {
        assert(result.aligned[result.offset + i] == first + i * step);
        result.aligned[result.offset + i] = -1;
    }
    free(result.allocated);
}

int main(void) {
    memref_1d_f32 x = {NULL, (float *)numbers, 1, {4}, {2}}, result;
    _mlir_ciface_main(&result, &x);
    consume(result, 4, 2, 2);
    for (int call = 0; call < 2; call++) {
        _mlir_ciface_constant(&result);
        consume(result, 4, 1, 1);
    }
    for (int size = 0; size <= 4; size += 4) {
        x.sizes[0] = size;
        _mlir_ciface_argument(&result, &x);
        consume(result, size, 1, 1);
    }

    shared_results shared;
    _mlir_ciface_shared(&shared, &x);
    consume(shared.result0, 4, 2, 2);
    consume(shared.result1, 4, 2, 2);
    consume(shared.result2, 2, 4, 4);
    memref_2d_f32 square = shared.result3;
    assert(square.strides[0] == 2 && square.strides[1] == 1);
    consume((memref_1d_f32){square.allocated, square.aligned, square.offset, {4}, {1}}, 4, 2, 2);
    consume(shared.result4, 2, 3, 1);

    for (int is_new = 0; is_new < 2; is_new++) {
        either_results either;
        _mlir_ciface_either(&either, is_new, &x);
        consume(either.result0, 4, 1 + is_new, 1 + is_new);
        consume(either.result1, 4, 2, 2);
    }

    float own[] = {1, 2, 3, 4};
    _mlir_ciface_overwriting(&result, &(memref_1d_f32){NULL, own, 0, {4}, {1}});
    consume(result, 4, 2, 2);

    memref_unranked any;
    _mlir_ciface_unranked(&any, &x);
    assert(any.rank == 1);
    consume(*(memref_1d_f32 *)any.descriptor, 4, 1, 1);
    free(any.descriptor);
}
