#!/bin/bash
# binaries.sh BUILD_DIR GROUP: each way of building a CUDA program runs, or gets the advice that fits.
set -uo pipefail
twinwarp=$1/bin/twinwarp
libraries=$1/lib/twinwarp
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
failed=0

# expect STDOUT STDERR_PATTERN COMMAND...: an empty pattern means that nothing is said.
expect() {
    local output
    output=$("${@:3}" 2>"$scratch/said")
    if [[ $output == "$1" ]] && if [[ $2 ]]; then grep -Eq -- "$2" "$scratch/said"; else [[ ! -s $scratch/said ]]; fi; then
        return
    fi
    printf 'FAILED: %s\nstdout: %s\nstderr: %s\n' "${*:3}" "$output" "$(cat "$scratch/said")"
    failed=1
}

run=("$twinwarp" run --quiet)
preloaded=(env TWINWARP_QUIET=1 "LD_PRELOAD=${LD_PRELOAD:-} $libraries/libcudart.so")
sum='2 + 7 = 9'

case $2 in
clang)
    expect 'saxpy through CUDA: 1048576 elements, checksum 1048331776' '' "${run[@]}" ./saxpy-clang
    expect 'errors 218 and 0, value 42' 'kernel broken.*line 8.*frobnicate' "${preloaded[@]}" ./two-kernels
    expect 'no CUDA here' '' "${preloaded[@]}" echo 'no CUDA here'
    ;;
nvcc)
    for program in add-static add-shared add-without-pie add-lz4 add-in-library; do
        expect "$sum" '' "${run[@]}" "./$program"
    done
    expect "$sum" '' "${preloaded[@]}" ./add-static
    expect "$sum" '' "${preloaded[@]}" ./add-in-library
    expect "$sum"$'\n'"$sum" '' "${preloaded[@]}" ./open-add ./libadd.so ./libadd.so
    expect $'second\nfirst\n1130, no error\ngoodbye' '' "${run[@]}" ./linked
    expect "$sum" 'sm_90.*sm_70.*anyway' "${run[@]}" --set gpu.compute_major=7 ./add-static

    expect 'error 209' 'add-without-ptx.*no PTX.*nvcc -arch=sm_90' "${run[@]}" ./add-without-ptx
    cp ./add-without-ptx "$scratch/libtorch_cuda.so"
    expect 'error 209' "PyTorch has no PTX.*conda-forge" "${run[@]}" "$scratch/libtorch_cuda.so"
    expect 'error 100' 'nosuch' env TWINWARP_GPU=nosuch "${preloaded[@]}" ./add-static
    for program in add-static add-in-library; do # too late for a take-over, which must not end in a signal
        expect $'error 801\n0' 'static runtime.*twinwarp run' \
            env "LD_LIBRARY_PATH=$libraries" sh -c "./$program; echo \$((\$? > 128))"
    done
    strip -g ./add-static -o "$scratch/without-debugging"
    expect "$sum" '' "${run[@]}" "$scratch/without-debugging"
    for option in -s -x; do
        strip "$option" ./add-static -o "$scratch/stripped"
        expect 'error 801' 'stripped.*nvcc -cudart shared' "${run[@]}" "$scratch/stripped"
        expect 'error 801' 'stripped.*nvcc -cudart shared' "${preloaded[@]}" "$scratch/stripped"
    done
    strip ./add-shared -o "$scratch/stripped"
    expect "$sum" '' "${run[@]}" "$scratch/stripped"
    ;;
exports)
    # Every function of the toolkit's own runtime, with its version, is ours too.
    functions() { nm -D --defined-only "$1" | awk '$2 == "T" { sub("@@", "@"); print $3 }' | sort; }
    expect '' '' comm -23 <(functions "$3") <(functions "$libraries/libcudart.so")
    expect 1 '' grep -c '^cudaMalloc@' <(functions "$3")
    ;;
esac
exit $failed
