FFLAGS = -O2 -g -DDOUBLE

check: app
	./app

app: main.o libshapes.a
	$(FC) -o $@ main.o -L. -lshapes

libshapes.a: kinds.o shapes.o traces.o old.o triple.o
	$(AR) rcs $@ $^

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

%.o: %.F90
	$(FC) $(FFLAGS) -c -o $@ $<

shapes.o: kinds.o
main.o traces.o: shapes.o
