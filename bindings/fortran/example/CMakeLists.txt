cmake_minimum_required(VERSION 3.10)
project(example Fortran)

find_package(manymat 1.0 REQUIRED)
add_executable(example example.f90 ${manymat_FORTRAN_SOURCE})
target_link_libraries(example manymat::manymat)
