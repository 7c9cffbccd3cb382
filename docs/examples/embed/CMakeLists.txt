cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

find_package(lowdim REQUIRED)
add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE lowdim::lowdim)
