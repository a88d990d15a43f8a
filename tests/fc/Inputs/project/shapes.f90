module shapes
  use kinds
  implicit none
  interface
    function triple(n) bind(c)
      use iso_c_binding
      integer(c_int), value :: n
      integer(c_int) :: triple
    end function
    module function trace(a)
      real(wp), intent(in) :: a(:, :)
      real(wp) :: trace
    end function
  end interface
end module
