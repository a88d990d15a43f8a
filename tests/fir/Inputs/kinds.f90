! Numbers, logicals and strings of every kind, SELECT CASE, namelists and the IEEE modules.
program kinds
  use ieee_arithmetic
  use ieee_exceptions
  implicit none
  integer(1) :: i1 = -100
  integer(16) :: i16 = 2_16**100
  logical(8) :: l8 = .true.
  logical(2) :: l2(3) = [.true., .false., .true.]
  real(2) :: r2 = 1.5
  real(3) :: r3 = 2.5
  real(4) :: r4 = 3e9
  real(10) :: r10 = 1.25
  complex(4) :: c4 = (1, 2), table(2) = [(1, 2), (3, 4)]
  complex(8) :: c8 = (3, -4)
  complex(10) :: c10 = (0.5, 2)
  character(kind=2, len=3) :: s2 = 2_'abc'
  character(kind=4, len=:), allocatable :: s4(:)
  character(8) :: s1
  character(60) :: line
  integer :: i, counts(3) = 0
  logical :: raised
  namelist /group/ counts, s1, c4

  print *, i1*2_2, i16/3, real(i16, 8), l2 .eqv. l8, int(r4), int(-r4, 8), nint(real(r10)), transfer(r4, i)
  print *, real(r2*r2), real(r3), real(r10, 2), r10**3, modulo(-r10, 1.0_10)
  print *, c4*c8, c4/c8, -c4, c4 - 1, c4 == table(1), c4 /= table(2), abs(c8), c4**2, c8**3_8, c8**c8, sqrt(c8)
  print *, 0.1_10*r10, [1e-4000_10, 0.3_10]
  print *, c10*c10, halved(c10), cmplx(c10, kind=4), exp(c4), (c4 + c4) + c4
  print *, popcnt(i1), leadz(i16), ishftc(i1, 3), ibits(i16, 99, 3), i1**2, 2**(-i1/50), erf(0.5), gamma(4.0d0)
  s4 = [4_'wide ', 4_'words']
  s4(1) (2:4) = s2
  s1 = s4(1)
  print *, s1, len(s4), index(s4(2), 4_'rd'), s4(1) < s4(2), adjustr(s1)//'|', max(s1, 'x'), ichar(s2(2:2))
  do i = -1, 12, 3
    select case (i)
    case (:0)
      counts(1) = counts(1) + 1
    case (2, 4:6)
      counts(2) = counts(2) + 1
    case (9:)
      counts(3) = counts(3) + 1
    end select
  end do
  select case (s1)
  case ('a':'m')
    print *, 'early'
  case default
    print *, 'late'
  end select
  select case (l8)
  case (.true.)
    print *, counts
  end select
  line = "&group counts(2)=9, s1='read', c4=(5,6) /"
  read (line, nml=group)
  write (*, nml=group)
  read (line, *, iostat=i) (counts(i1), i1=1, 3)
  call ieee_set_flag(ieee_divide_by_zero, .false.)
  r4 = 1/(r4 - 3e9)
  call ieee_get_flag(ieee_divide_by_zero, raised)
  print *, i /= 0, raised, ieee_is_finite(r4), ieee_class(-r4) == ieee_negative_inf, ieee_is_nan(ieee_value(r10, ieee_quiet_nan))
  print *, ieee_next_after(1.0, 2.0), ieee_copy_sign(r10, -1.0), ieee_logb(8.0d0), nearest(1.0, -1.0), spacing(r10)
  call ieee_set_flag(ieee_all, .false.)
contains
  complex(10) function halved(z)
    complex(10), value :: z
    halved = z/2
  end function
end program
