#!/bin/bash
# Times every twin on this machine's GPU, through both APIs, and writes the table to standard output.
# Needs nvcc, and an OpenCL loader whose first platform is NVIDIA's.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
rounds=7
nvcc -arch=sm_90 -O2 "$here/harness.cu" -lOpenCL -o "$work/harness"
echo api,kernel,set,checksum,microseconds
for source in "$here"/kernels/*.cl; do
    for_cuda=("-I$here") for_opencl=-I$here
    if [[ $source = */fast_maths.cl ]]; then for_cuda+=(--use_fast_math) for_opencl+=" -cl-fast-relaxed-math"; fi
    nvcc -arch=sm_90 -x cu -fatbin "${for_cuda[@]}" "$source" -o "$work/fatbin"
    "$work/harness" cuda "$source" "$work/fatbin" "$rounds" . | sed 's/^/cuda,/'
    "$work/harness" opencl "$source" "$for_opencl" "$rounds" . | sed 's/^/opencl,/'
done
