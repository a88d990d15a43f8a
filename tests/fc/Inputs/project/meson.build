project('shapes', 'c', 'fortran')
shapes = static_library('shapes', 'kinds.F90', 'shapes.f90', 'traces.f90', 'old.f', 'triple.c', fortran_args: '-DDOUBLE')
executable('app', 'main.f90', link_with: shapes, link_language: 'fortran')
