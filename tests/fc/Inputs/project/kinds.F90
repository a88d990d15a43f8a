module kinds
#ifdef DOUBLE
  integer, parameter :: wp = kind(1d0)
#else
  integer, parameter :: wp = kind(1.0)
#endif
end module
