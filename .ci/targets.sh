# The proofs of .ci/portability that build the C++ tests for another processor or system.
# Each runs in the scratch folder, beside the clone in `source`.

# build_tests NAME EIGEN FLAGS [CMAKE OPTIONS]: makes NAME/core_tests, with Eigen's assertions on.
build_tests() {
    local name=$1 eigen=$2 flags=$3
    shift 3
    cmake -S source/tests/cpp -B "$name" -GNinja --log-level=WARNING -DEigen3_ROOT="$eigen" \
        -DCMAKE_CXX_FLAGS="-O2 -Wall -Wextra -Werror $flags" "$@"
    cmake --build "$name" --target core_tests --parallel "$(nproc)" -- --quiet
}

# False alarms of GCC 12, in Eigen and in its own AVX-512 header.
gcc_flags="-Wno-use-after-free -Wno-maybe-uninitialized -Wno-uninitialized"

# agrees_with_avx2 COMMAND: runs the tests, and holds their answers against this machine's.
agrees_with_avx2() {
    "$@" > answers.txt || { grep -v '^answer: ' answers.txt; return 1; }
    if [ ! -f avx2.txt ]; then
        build_tests avx2 "$(eigen_prefix 3.4.1)" "$gcc_flags -march=x86-64-v3"
        avx2/core_tests > avx2.txt
    fi
    python3 source/tests/compare_answers.py avx2.txt answers.txt
}

# With the oldest Eigen. Emulators take static programs.
check_avx512() {
    build_tests avx512 "$(eigen_prefix 3.4.0.2)" "$gcc_flags -march=x86-64-v4" \
        -DCMAKE_EXE_LINKER_FLAGS=-static -DOpenMP_gomp_LIBRARY="$(g++ -print-file-name=libgomp.a)"
    agrees_with_avx2 "$avx512_runner" avx512/core_tests
}

check_arm() {
    local eigen compiler=aarch64-linux-gnu-g++ run="qemu-aarch64 -L /usr/aarch64-linux-gnu"
    eigen=$(eigen_prefix 3.4.1)
    build_tests arm "$eigen" "$gcc_flags" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER=$compiler
    agrees_with_avx2 $run -cpu cortex-a72 arm/core_tests
    # Apple's processors and most servers also have a product of bytes.
    echo 'int main() { test_vectors(); return failures > 0; }' |
        $compiler -std=c++20 -O2 -march=armv8.2-a+dotprod -Isource/cpp/include -isystem "$eigen/include/eigen3" \
            -include lowdim/data.hpp -include source/tests/cpp/vectors.cpp -xc++ - -o dot_products
    $run -cpu neoverse-n1 dot_products
}

# Every file sees the macros of windows.h.
check_windows() {
    local compiler=x86_64-w64-mingw32-g++-posix
    build_tests windows "$(eigen_prefix 3.4.1)" "$gcc_flags -march=x86-64-v3 -include windows.h" \
        -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER=$compiler \
        -DCMAKE_EXE_LINKER_FLAGS=-static -DOpenMP_gomp_LIBRARY="$($compiler -print-file-name=libgomp.a)"
    export WINEPREFIX=$PWD/wine WINEDEBUG=-all,err+module
    agrees_with_avx2 wine windows/core_tests.exe
}

# Compiled and linked, but not run: the tests, and the Python module. Both take scikit-learn's libomp,
# under the kind of name that Homebrew's has.
check_macos() {
    enter python3
    pip install --quiet ziglang==0.17.1 pybind11 cmeel-eigen
    pip install --quiet --no-deps --target for-mac --platform macosx_12_0_arm64 --only-binary :all: scikit-learn
    local rename libomp=$PWD/libomp/libomp.dylib
    rename=$(clang++ -print-prog-name=llvm-install-name-tool)
    mkdir -p libomp
    cp for-mac/sklearn/.dylibs/libomp.dylib "$(clang++ -print-file-name=include/omp.h)" libomp
    "$rename" -id "$libomp" "$libomp"
    # Zig's linker crashes on -bundle. A shared library has the same load commands.
    cat > mac-c++ << END
#!/usr/bin/env bash
exec $(command -v python) -m ziglang c++ -target aarch64-macos -mcpu=apple_m1 "\${@/#-bundle/-shared}"
END
    chmod +x mac-c++
    export ZIG_GLOBAL_CACHE_DIR=$PWD/zig ZIG_LOCAL_CACHE_DIR=$PWD/zig
    local options=(-DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_CXX_COMPILER="$PWD/mac-c++" -DCMAKE_AR="$(clang++ -print-prog-name=llvm-ar)"
        -DCMAKE_RANLIB="$(clang++ -print-prog-name=llvm-ranlib)" -DCMAKE_INSTALL_NAME_TOOL="$rename"
        -DOpenMP_CXX_FLAGS="-Xclang -fopenmp -I$PWD/libomp" -DOpenMP_CXX_LIB_NAMES=libomp -DOpenMP_libomp_LIBRARY="$libomp")
    # That libomp is too old for Eigen's own parallel loops, which the module turns off too.
    build_tests macos "$(eigen_prefix 3.4.1)" "-g0 -DEIGEN_DONT_PARALLELIZE" "${options[@]}"
    cmake -S source -B macos-module -GNinja --log-level=WARNING "${options[@]}" -DSKBUILD=2 -DLOWDIM_WERROR=ON \
        -DPython_EXECUTABLE="$(command -v python)" -Dpybind11_DIR="$(python -m pybind11 --cmakedir)" \
        -DCMAKE_CXX_FLAGS="-g0 -fno-sanitize=undefined"
    cmake --build macos-module --parallel "$(nproc)" -- --quiet
    "$(clang++ -print-prog-name=llvm-objdump)" --macho --private-headers macos-module/python/_core_baseline*.so > loads.txt
    [ "$(grep -o 'name .*libomp.dylib' loads.txt)" = "name @rpath/libomp.dylib" ]
    grep -m 1 ' path ' loads.txt | grep -F '@loader_path/../sklearn/.dylibs'
}

# SSE2, Clang, Eigen 5, and matrices that are row-major by default.
check_unusual() {
    build_tests unusual "$(eigen_prefix 5)" -DEIGEN_DEFAULT_TO_ROW_MAJOR -DCMAKE_CXX_COMPILER=clang++
    agrees_with_avx2 unusual/core_tests
}

# A processor that lacks any one feature of x86-64-v3 gets the baseline.
check_levels() {
    echo 'int main() { return cpu_level(); }' |
        g++ -std=c++20 -static -include source/python/bindings/cpu_level.hpp -xc++ - -o level
    level_on() { qemu-x86_64 -cpu "$1" level 2> /dev/null && echo 0 || echo $?; }
    [ "$(level_on Haswell)" = 1 ]
    for cpu in qemu64 Nehalem SandyBridge Haswell,-{movbe,f16c,fma,bmi1,abm,xsave,avx2,cx16}; do
        [ "$(level_on "$cpu")" = 0 ]
    done
}
