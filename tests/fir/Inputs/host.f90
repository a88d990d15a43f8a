! The variables that an internal procedure shares with its host may overlap, though its own FIR does not say so.
subroutine equivalenced(n)
  integer :: a(100), b(100), n
  equivalence (a(2), b(1))
  a = 1
  call shift(n)
  print *, a(100)
contains
  subroutine shift(n)
    integer :: n, i
    do i = 1, n
      b(i) = a(i) + 1
    end do
  end subroutine
end

integer function first(n)
  integer :: second, n
entry second(n)
  first = 0
  call count(n)
contains
  subroutine count(n)
    integer :: n, i
    do i = 1, n
      second = first + 1
    end do
  end subroutine
end

subroutine pointed(n)
  integer :: a(100), b(100), n
  pointer (p, b)
  p = loc(a(2))
  a = 1
  call shift(n)
  print *, a(100)
contains
  subroutine shift(n)
    integer :: n, i
    do i = 1, n
      b(i) = a(i) + 1
    end do
  end subroutine
end

! Each iteration makes a string whose length is known only at run time, in a loop that Flang writes as branches.
subroutine strings(text, n)
  character(*) :: text
  integer :: n, i, total
  i = 0
  total = 0
  do while (i < n)
    i = i + 1
    total = total + len_trim(text(1:200 + mod(i, 2)) // text // ' ')
  end do
  print *, total
end

integer :: first, n
n = command_argument_count() + 99
call equivalenced(n)
print *, first(n)
call pointed(n)
call strings(repeat('x', 300), 1000000)
end
