#include <stdio.h>

void cblas_scopy(void) { puts(__func__); }
float cblas_sdot(void) { return puts(__func__); }
void cblas_sgemm(void) { puts(__func__); }
void cblas_sgemv(void) { puts(__func__); }
