// The C side of interop.f90.
#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct { char letters[3]; } small;
typedef struct { float x, y, z; } floats;
typedef struct { double x; short n; float y; } mixed;
typedef struct { long double x; } long_struct;
typedef struct { int ns[7]; } large;
typedef struct {
  int *base;
  size_t size;
  int version;
  signed char rank, type, attribute, extra;
  struct { ptrdiff_t lower, extent, stride; } dims[2];
} descriptor;

small c_small(small s, signed char n, bool flag) {
  s.letters[2] += 5 * flag + n;
  return s;
}

floats c_floats(floats a, floats b, floats c, floats d, floats e) {
  return (floats){a.x + e.x, b.y + e.y, c.z + d.z + e.z};
}

long_struct c_long_struct(long_struct a, long double complex z) { return (long_struct){a.x + creall(z) * cimagl(z)}; }

double complex c_complex(float complex x, double complex a, double complex b, double complex c, double complex d,
                         double e) {
  return x + a + b + c + d + e;
}

void c_describe(descriptor *a, large (*combine)(mixed, large, float complex, char)) {
  large l = combine((mixed){0.5, -2, 1.5}, (large){{1, 2, 3, 4, 5, 6, 7}}, 3 + 4 * I, 'q');
  fprintf(stderr, "sum %d; %d size %zu rank %d type %d attribute %d", l.ns[6], *a->base, a->size, a->rank, a->type,
          a->attribute);
  for (int d = 0; d < 2; d++)
    fprintf(stderr, " [%td %td %td]", a->dims[d].lower, a->dims[d].extent, a->dims[d].stride);
  fprintf(stderr, "\n");
}
