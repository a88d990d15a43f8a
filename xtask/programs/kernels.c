// Times a kernel that Terrace built beside its peer, in turn, and checks that both give the same result.
//
//     kernels THREADS SECONDS KERNEL.so PEER SHAPE...
//
// PEER is gemm, layer, gemv, dot, or a library like KERNEL.so. Each SHAPE is an operand's, such as 3x4, or 0 for a
// single number; the last is the output's. Define REAL as float or double, and BLAS(name) as its CBLAS function.
// It prints the best seconds of each side, and the name of OpenBLAS's kernel.

#include <cblas.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>
#include <time.h>
#include <unistd.h>

enum { MOST_OPERANDS = 4, MOST_DIMENSIONS = 4, FEWEST_ROUNDS = 9 };

typedef struct {
    REAL *allocated, *data;
    int64_t offset;
    // The sizes, and then the strides.
    int64_t shape[2 * MOST_DIMENSIONS];
    int64_t count;
} Memref;

typedef void Kernel(Memref *, Memref *, Memref *, Memref *);

// On one thread, CPU time leaves out the waits for a core.
static clockid_t timer = CLOCK_THREAD_CPUTIME_ID;

static void fail(const char *message) {
    fprintf(stderr, "kernels: %s\n", message);
    exit(1);
}

static void gemm_scaling(Memref *a, Memref *b, Memref *c, REAL beta) {
    int m = a->shape[0], k = a->shape[1], n = b->shape[1];
    BLAS(gemm)(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a->data, k, b->data, n, beta, c->data, n);
}

static void gemm(Memref *a, Memref *b, Memref *c, Memref *unused) { gemm_scaling(a, b, c, 1); }

static void layer(Memref *a, Memref *b, Memref *bias, Memref *c) {
    gemm_scaling(a, b, c, 0);
    for (int64_t i = 0, rows = c->shape[0], columns = c->shape[1]; i < rows; i++) {
        REAL *restrict row = c->data + i * columns;
        for (int64_t j = 0; j < columns; j++) {
            REAL sum = row[j] + bias->data[j];
            row[j] = sum > 0 ? sum : 0;
        }
    }
}

static void gemv(Memref *a, Memref *x, Memref *y, Memref *unused) {
    int m = a->shape[0], n = a->shape[1];
    BLAS(gemv)(CblasRowMajor, CblasNoTrans, m, n, 1, a->data, n, x->data, 1, 1, y->data, 1);
}

static void dot(Memref *x, Memref *y, Memref *sum, Memref *unused) {
    *sum->data += BLAS(dot)(x->count, x->data, 1, y->data, 1);
}

static Kernel *find(const char *name) {
    struct { const char *name; Kernel *kernel; } own[] = {{"gemm", gemm}, {"layer", layer}, {"gemv", gemv}, {"dot", dot}};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (strcmp(name, own[i].name) == 0) return own[i].kernel;
    void *library = dlopen(name, RTLD_NOW);
    Kernel *kernel = library ? dlsym(library, "_mlir_ciface_kernel") : NULL;
    if (!kernel) fail(dlerror());
    return kernel;
}

// Row-major, on a cache line, with numbers from -1 to 1.
static Memref random_memref(char *shape) {
    Memref memref = {.count = 1};
    int rank = 0;
    for (char *size = strtok(shape, "x"); size && atoll(size) > 0; size = strtok(NULL, "x")) memref.shape[rank++] = atoll(size);
    for (int dimension = rank - 1; dimension >= 0; dimension--) {
        memref.shape[rank + dimension] = memref.count;
        memref.count *= memref.shape[dimension];
    }
    memref.allocated = memref.data = aligned_alloc(64, (memref.count * sizeof(REAL) + 63) / 64 * 64);
    for (int64_t i = 0; i < memref.count; i++) memref.data[i] = 2 * drand48() - 1;
    return memref;
}

static double seconds_for(Kernel *kernel, Memref *operands, long calls) {
    struct timespec start, end;
    clock_gettime(timer, &start);
    for (long call = 0; call < calls; call++) kernel(operands, operands + 1, operands + 2, operands + 3);
    clock_gettime(timer, &end);
    return (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec) * 1e-9;
}

// From the same output, the two results must agree in half the digits of the largest element.
static void compare(Kernel *sides[2], Memref *operands, Memref *output) {
    size_t bytes = output->count * sizeof(REAL);
    REAL *before = memcpy(malloc(bytes), output->data, bytes);
    seconds_for(sides[0], operands, 1);
    REAL *ours = memcpy(malloc(bytes), output->data, bytes);
    memcpy(output->data, before, bytes);
    seconds_for(sides[1], operands, 1);
    REAL largest = 0, precision = sqrt(nextafter((REAL)1, (REAL)2) - 1);
    for (int64_t i = 0; i < output->count; i++) largest = fmax(largest, fabs(output->data[i]));
    for (int64_t i = 0; i < output->count; i++)
        if (!(fabs(ours[i] - output->data[i]) <= largest * precision)) fail("the results differ");
    free(before);
    free(ours);
}

int main(int count, char **words) {
    int operand_count = count - 5;
    if (operand_count < 1 || operand_count > MOST_OPERANDS) fail("expected THREADS SECONDS KERNEL.so PEER SHAPE...");
    int threads = atoi(words[1]);
    openblas_set_num_threads(threads);
    if (threads > 1) timer = CLOCK_MONOTONIC;
    Kernel *sides[2] = {find(words[3]), find(words[4])};
    Memref operands[MOST_OPERANDS];
    for (int i = 0; i < operand_count; i++) operands[i] = random_memref(words[5 + i]);
    compare(sides, operands, &operands[operand_count - 1]);

    long calls = 1;
    while (seconds_for(sides[1], operands, calls) < 2e-4) calls *= 2;
    double best[2] = {INFINITY, INFINITY}, spent = 0;
    for (int round = 0; round < FEWEST_ROUNDS || spent < atof(words[2]); round++)
        for (int side = 0; side < 2; side++) {
            if (threads > 1) {
                // The other side's threads spin for a while before they sleep, and then this side's must wake.
                usleep(200000);
                seconds_for(sides[side], operands, calls);
            }
            double seconds = seconds_for(sides[side], operands, calls);
            best[side] = fmin(best[side], seconds / calls);
            spent += seconds;
        }
    printf("%g %g %s\n", best[0], best[1], openblas_get_corename());
}
