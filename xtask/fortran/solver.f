C     Dense linear algebra in the old style: COMMON blocks, assumed-size
C     arrays and complex arithmetic.
      PROGRAM SOLVER
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (LD = 300)
      COMPLEX*16 WAVE(4096), TOTAL
      COMMON /WORK/ N, SHIFT, A(LD,LD), B(LD,LD), C(LD,LD)
      N = LD
      CHECK = 0
      DO 30 K = 1, 40
         SHIFT = N + K
         DO 10 J = 1, N
         DO 10 I = 1, N
            A(I,J) = 1D0 / (I + J)
   10       B(I,J) = MOD(I * J, 5) - 2
         CALL MULT
         CALL FACTOR(C, LD, N)
   30    CHECK = CHECK + C(N,N)
      DO 40 I = 1, 4096
   40    WAVE(I) = DCMPLX(COS(1D0 * I), SIN(2D0 * I))
      TOTAL = 0
      DO 50 K = 1, 30000
         CALL ROTATE(WAVE, 4096, DCMPLX(0.6D0, 0.8D0))
   50    TOTAL = TOTAL + WAVE(MOD(K, 4096) + 1)
      WRITE (*, '(3ES14.6)') CHECK, TOTAL
      END

      SUBROUTINE MULT
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (LD = 300)
      COMMON /WORK/ N, SHIFT, A(LD,LD), B(LD,LD), C(LD,LD)
      DO 30 J = 1, N
         DO 10 I = 1, N
   10       C(I,J) = 0
         DO 20 K = 1, N
         DO 20 I = 1, N
   20       C(I,J) = C(I,J) + A(I,K) * B(K,J)
   30    C(J,J) = C(J,J) + SHIFT
      END

      SUBROUTINE FACTOR(A, LD, N)
      DOUBLE PRECISION A(LD,*)
      DO 20 K = 1, N - 1
         DO 10 I = K + 1, N
   10       A(I,K) = A(I,K) / A(K,K)
         DO 20 J = K + 1, N
   20       CALL AXPY(N - K, -A(K,J), A(K+1,K), A(K+1,J))
      END

      SUBROUTINE AXPY(N, S, X, Y)
      DOUBLE PRECISION S, X(*), Y(*)
      DO 10 I = 1, N
   10    Y(I) = Y(I) + S * X(I)
      END

      SUBROUTINE ROTATE(Z, N, W)
      COMPLEX*16 Z(N), W
      DO 10 I = 1, N
   10    Z(I) = Z(I) * W
      END
