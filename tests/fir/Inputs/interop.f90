! Values of BIND(C) types pass to C and back, in registers and on the stack. C also reads a descriptor.
module interop
  use iso_c_binding
  implicit none
  type, bind(c) :: small
    character(c_char) :: letters(3)
  end type
  type, bind(c) :: floats
    real(c_float) :: x, y, z
  end type
  type, bind(c) :: mixed
    real(c_double) :: x
    integer(c_short) :: n
    real(c_float) :: y
  end type
  type, bind(c) :: long
    real(c_long_double) :: x
  end type
  type, bind(c) :: large
    integer(c_int) :: ns(7)
  end type
  interface
    type(small) function c_small(s, n, flag) bind(c)
      import
      type(small), value :: s
      integer(c_signed_char), value :: n
      logical(c_bool), value :: flag
    end function
    type(floats) function c_floats(a, b, c, d, e) bind(c)
      import
      type(floats), value :: a, b, c, d, e
    end function
    type(long) function c_long_struct(a, z) bind(c)
      import
      type(long), value :: a
      complex(c_long_double), value :: z
    end function
    complex(c_double) function c_complex(x, a, b, c, d, e) bind(c)
      import
      complex(c_float), value :: x
      complex(c_double), value :: a, b, c, d
      real(c_double), value :: e
    end function
    subroutine c_describe(a, callback) bind(c)
      import
      integer(c_int), pointer :: a(:, :)
      type(c_funptr), value :: callback
    end subroutine
  end interface
contains
  type(large) function combine(m, l, z, letter) bind(c)
    type(mixed), value :: m
    type(large), value :: l
    complex(c_float), value :: z
    character(c_char), value :: letter
    print *, m, l, z, letter
    l%ns = l%ns + m%n
    combine = l
  end function
end module

program main
  use interop
  implicit none
  type(floats) :: f = floats(1, 2, 3)
  integer(c_int), target :: grid(4, 3) = 5
  integer(c_int), pointer :: part(:, :)
  print *, c_small(small(['a', 'b', 'c']), -1_c_signed_char, .true._c_bool)
  print *, c_floats(f, f, f, f, floats(10, 20, 30))
  print *, c_long_struct(long(1.5), (2.0_c_long_double, 3.0_c_long_double))
  print *, c_complex((1., 2.), (1d0, 0d0), (2d0, 0d0), (3d0, 0d0), (4d0, 5d0), 100d0)
  part(0:, 2:) => grid(::2, :)
  call c_describe(part, c_funloc(combine))
end program
