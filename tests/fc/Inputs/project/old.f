C     Fixed form.
      INTEGER FUNCTION NEXT(N)
      NEXT = N
     &  + 1
      END
