submodule (shapes) traces
contains
  module procedure trace
    integer :: i
    trace = sum([(a(i, i), i = 1, size(a, 1))])
  end procedure
end submodule
