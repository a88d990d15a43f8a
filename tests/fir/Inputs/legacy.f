C     FORTRAN 77: ENTRY, EQUIVALENCE, COMMON, computed and assigned GO TO,
C     alternate returns, statement functions and BLOCK DATA.
      PROGRAM LEGACY
      IMPLICIT DOUBLE PRECISION (D)
      CHARACTER*5 WORDS(3), JOINED*15, UPPER*8, PAD*4
      INTEGER GRID(2,3), FLAT(6), TWICE, THRICE
      COMPLEX Z, CSQ
      REAL PARTS(2)
      LOGICAL*1 FLAG, DEBUG
      PARAMETER (DEBUG = .FALSE.)
      EQUIVALENCE (GRID, FLAT), (Z, PARTS), (WORDS, JOINED)
      COMMON /TALLY/ N, D(3), PAD
      COMMON K1, K2(4)
      EXTERNAL UPPER, CSQ
      INTRINSIC SQRT
      AREA(R) = 3.0 * R * R
      DATA FLAT /1, 2, 3*7, 6/, WORDS /'alpha', 'beta', 'gamma'/
      WRITE (*, 900) GRID, N, D, PAD
      Z = CSQ((1.0, 2.0))
      PRINT *, PARTS, JOINED(4:12), AREA(2.0), TWICE(4), THRICE(4)
      DO 40 I = 0, 4
         GO TO (10, 20, 30), I
         PRINT *, 'none'
         GO TO 40
   10    PRINT *, 'one'
   20    PRINT *, 'two'
   30    IF (I - 2) 31, 32, 40
   31    CALL CHOOSE(I, *40, *32)
   32    CALL CHOOSE(I, *31, *40)
   40 CONTINUE
      ASSIGN 50 TO LABEL
      GO TO LABEL, (50, 60)
   60 STOP 'wrong'
   50 K1 = 3
      DO 70 X = 1.0, 2.0, 0.5
   70 K2(INT(2*X)) = INT(10*X)
      IF (DEBUG) CALL ABSENT
      CALL BLANK
      CALL START(5)
      CALL NEXT
      CALL NEXT
      CALL APPLY(SQRT, UPPER, GRID, 2)
      FLAG = I .GT. 4 .NEQV. LGE('a', 'b')
      PRINT *, FLAG, I, 2**I, 2.0**(-I), MOD(-7, 3), ISIGN(3, -1)
  900 FORMAT (6I2, I3, 3F5.1, 1X, A, 4H end)
      END
      BLOCK DATA
      DOUBLE PRECISION D
      CHARACTER*4 PAD
      COMMON /TALLY/ N, D(3), PAD
      DATA N /9/, D(2) /2.5D0/, PAD /'pad'/
      END
      SUBROUTINE BLANK
      COMMON KS(5)
      PRINT *, KS(1), KS(3), KS(5)
      END
      SUBROUTINE CHOOSE(I, *, *)
      RETURN I
      END
      SUBROUTINE START(M)
      SAVE KOUNT
      KOUNT = M
      RETURN
      ENTRY NEXT
      KOUNT = KOUNT + 1
      PRINT *, KOUNT
      END
      INTEGER FUNCTION TWICE(I)
      INTEGER THRICE
      TWICE = 2 * I
      RETURN
      ENTRY THRICE(I)
      THRICE = 3 * I
      END
      COMPLEX FUNCTION CSQ(Z)
      COMPLEX Z
      CSQ = Z * Z
      END
      CHARACTER*(*) FUNCTION UPPER(S)
      CHARACTER*(*) S
      UPPER = S
      DO 10 I = 1, LEN(S)
   10 UPPER(I:I) = CHAR(ICHAR(S(I:I)) - 32)
      END
      SUBROUTINE APPLY(F, G, A, M)
      CHARACTER*8 G
      INTEGER A(0:M-1, *)
      PRINT *, F(16.0), ' ', G('abc'), A(1, 3)
      END
