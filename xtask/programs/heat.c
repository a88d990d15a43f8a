/* examples/heat.mlir in C, for the benchmark. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 256 };

static void step(long width, double old[][width + 2], double new[][width + 2]) {
    for (long i = 1; i <= SIDE; i++)
        for (long j = 1; j <= width; j++) {
            double around = (old[i - 1][j] + old[i + 1][j]) + (old[i][j - 1] + old[i][j + 1]);
            new[i][j] = old[i][j] + 0.2 * (around - 4 * old[i][j]);
        }
}

int main(int argc, char **argv) {
    int steps = argc > 1 ? atoi(argv[1]) : 500, rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = rank == 0 ? MPI_PROC_NULL : rank - 1, right = rank + 1 == size ? MPI_PROC_NULL : rank + 1;
    long width = (SIDE + rank) / size;

    typedef double Row[width + 2];
    Row *old = calloc(SIDE + 2, sizeof(Row)), *new = calloc(SIDE + 2, sizeof(Row));
    for (long j = 0; j < width + 2; j++)
        old[0][j] = new[0][j] = 100;
    MPI_Datatype column;
    MPI_Type_vector(SIDE, 1, width + 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);

    while (steps-- > 0) {
        MPI_Sendrecv(&old[1][1], 1, column, left, 0, &old[1][width + 1], 1, column, right, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Sendrecv(&old[1][width], 1, column, right, 0, &old[1][0], 1, column, left, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        step(width, old, new);
        Row *spare = old;
        old = new, new = spare;
    }

    double sum = 0, total;
    for (long i = 1; i <= SIDE; i++)
        for (long j = 1; j <= width; j++)
            sum += old[i][j];
    MPI_Reduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("mean temperature %g\n", total / (SIDE * SIDE));
    MPI_Type_free(&column);
    MPI_Finalize();
}
