// A stand-in for CUDA's driver. It runs no kernel, but checks each call as the driver's manual asks, and logs it.
// It is built against the real cuda.h, so its functions have the driver's names and types.
//
// STAND_IN_FAIL names a function that is to fail, and STAND_IN_PTX a file for the PTX that is loaded.

#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 256, DEVICES = 2, DEVICE_BASE = 40 };

struct CUctx_st { int device; };
struct CUmod_st { char *ptx; };
struct CUfunc_st {
    char name[MOST];
    int count, dynamic_shared;
};

static struct CUctx_st context;
static _Thread_local CUcontext current;
static int is_started;
static struct { CUdeviceptr start; size_t bytes; char *data; } buffers[MOST];
static int buffer_count;

#define REQUIRE(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "stand-in: %s needs %s\n", __func__, #condition); \
            abort(); \
        } \
    } while (0)

#define ENTER(is_ready, error) \
    do { \
        REQUIRE(is_ready); \
        const char *failing = getenv("STAND_IN_FAIL"); \
        if (failing && !strcmp(failing, __func__)) return error; \
    } while (0)

// The index of the buffer that holds the range, or -1.
static int find(CUdeviceptr address, size_t bytes) {
    for (int i = 0; i < buffer_count; i++) {
        if (buffers[i].data && address >= buffers[i].start && address + bytes <= buffers[i].start + buffers[i].bytes) return i;
    }
    return -1;
}

static char *contents(CUdeviceptr address, size_t bytes) {
    int index = find(address, bytes);
    REQUIRE(index >= 0);
    return buffers[index].data + (address - buffers[index].start);
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    switch (error) {
    case CUDA_ERROR_NO_DEVICE: *name = "CUDA_ERROR_NO_DEVICE"; return CUDA_SUCCESS;
    case CUDA_ERROR_INVALID_DEVICE: *name = "CUDA_ERROR_INVALID_DEVICE"; return CUDA_SUCCESS;
    case CUDA_ERROR_INVALID_VALUE: *name = "CUDA_ERROR_INVALID_VALUE"; return CUDA_SUCCESS;
    case CUDA_ERROR_INVALID_PTX: *name = "CUDA_ERROR_INVALID_PTX"; return CUDA_SUCCESS;
    case CUDA_ERROR_OUT_OF_MEMORY: *name = "CUDA_ERROR_OUT_OF_MEMORY"; return CUDA_SUCCESS;
    default: *name = NULL; return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuInit(unsigned flags) {
    ENTER(flags == 0, CUDA_ERROR_NO_DEVICE);
    is_started = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    REQUIRE(is_started);
    *count = DEVICES;
    return CUDA_SUCCESS;
}

// A device is not its position, so that a caller cannot mix them up.
CUresult cuDeviceGet(CUdevice *device, int position) {
    REQUIRE(is_started);
    *device = DEVICE_BASE + position;
    return position >= 0 && position < DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    snprintf(name, length, "Stand-in %d", device - DEVICE_BASE);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *made, CUdevice device) {
    REQUIRE(is_started && device >= DEVICE_BASE && device < DEVICE_BASE + DEVICES);
    fprintf(stderr, "device %d\n", device - DEVICE_BASE);
    *made = &context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext given) {
    REQUIRE(given == &context);
    current = given;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    ENTER(current, CUDA_ERROR_ILLEGAL_ADDRESS);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
    REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
    memset(values[0], 0, (size_t)values[1]);
    strcpy(values[0], "the log of the stand-in");
    ENTER(current && strstr(image, ".address_size 64"), CUDA_ERROR_INVALID_PTX);
    *module = malloc(sizeof **module);
    (*module)->ptx = strdup(image);
    const char *path = getenv("STAND_IN_PTX");
    if (path) {
        FILE *file = fopen(path, "w");
        REQUIRE(file && fputs(image, file) >= 0 && !fclose(file));
    }
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    char heading[2 * MOST];
    snprintf(heading, sizeof heading, ".entry %s(", name);
    const char *entry = strstr(module->ptx, heading);
    REQUIRE(current && entry);
    *function = calloc(1, sizeof **function);
    snprintf((*function)->name, MOST, "%s", name);
    const char *end = strchr(entry, ')');
    for (const char *at = entry; (at = strstr(at + 1, ".param ")) && at < end; (*function)->count++) {
        REQUIRE(!strncmp(at, ".param .u64 ", 12) || !strncmp(at, ".param .b64 ", 12));
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    REQUIRE(current && attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    function->dynamic_shared = value;
    return CUDA_SUCCESS;
}

// The addresses are not the host's, so a program that reads one crashes.
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    ENTER(current && bytes > 0 && buffer_count < MOST, CUDA_ERROR_OUT_OF_MEMORY);
    *address = buffers[buffer_count].start = (CUdeviceptr)(buffer_count + 1) << 52;
    buffers[buffer_count].bytes = bytes;
    buffers[buffer_count++].data = calloc(bytes, 1);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    int index = find(address, 1);
    REQUIRE(current && index >= 0 && buffers[index].start == address);
    free(buffers[index].data);
    buffers[index].data = NULL;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    REQUIRE(current);
    memcpy(contents(to, bytes), from, bytes);
    fprintf(stderr, "upload %zu\n", bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    REQUIRE(current);
    memcpy(to, contents(from, bytes), bytes);
    fprintf(stderr, "download %zu\n", bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    REQUIRE(current);
    memcpy(contents(to, bytes), contents(from, bytes), bytes);
    fprintf(stderr, "copy %zu\n", bytes);
    return CUDA_SUCCESS;
}

// Logs each argument: a number in hexadecimal, and a buffer as the first word that its offset points to.
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments, void **extra) {
    REQUIRE(current && !stream && !extra && grid_x && grid_y && grid_z && block_x && block_y && block_z);
    REQUIRE(shared <= 48 * 1024 || (int)shared <= function->dynamic_shared);
    if ((uint64_t)block_x * block_y * block_z > 1024 || grid_y > 65535 || grid_z > 65535) return CUDA_ERROR_INVALID_VALUE;
    fprintf(stderr, "launch %s grid %u %u %u block %u %u %u shared %u:", function->name, grid_x, grid_y, grid_z, block_x,
            block_y, block_z, shared);
    for (int i = 0; i < function->count; i++) {
        uint64_t word = *(uint64_t *)arguments[i], next = i + 1 < function->count ? *(uint64_t *)arguments[i + 1] : 0;
        if (next % (1ull << 52) == 0 && find(next, 1) >= 0) {
            uint32_t first;
            memcpy(&first, contents(next + word, sizeof first), sizeof first);
            fprintf(stderr, " [%x]", first);
            i++;
        } else {
            fprintf(stderr, " %llx", (unsigned long long)word);
        }
    }
    fprintf(stderr, "\n");
    return CUDA_SUCCESS;
}
