cmake_minimum_required(VERSION 3.10)
project(example C)

find_package(manymat 1.0 REQUIRED)
add_executable(example example.c)
target_link_libraries(example manymat::manymat m)
