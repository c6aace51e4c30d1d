#!/bin/bash
# Unpack the packages of docs/pi.md for ARM, cross-compile the C code, then verify and read under qemu.
# Usage: arm.sh PYTHON SYSTEM...   on Debian 12, with the packages that .ci/run installs.
set -euo pipefail
python=$1
shift
work=${LENET5_ARM_CACHE:-$PWD/build/arm}
packages=(python3 python3-{numpy,opencv,pil,flatbuffers,click,tqdm,requests,paho-mqtt,flask,waitress,tomlkit,openpyxl})

unpack_debian() {
    local architecture=$1 state=$work/apt-$1
    [ -e "$work/$architecture/whole" ] && return
    mkdir -p "$state"/{lists,archives}/partial "$work/$architecture/proc"
    touch "$state/status"
    local options=(-qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --download-only --no-install-recommends "${packages[@]}"
    printf '%s\0' "$state"/archives/*.deb | xargs -0 -P 2 -I DEB dpkg -x DEB "$work/$architecture"
    touch "$work/$architecture/whole"
}

for system in "$@"; do
    echo "== $system"
    if [[ $system == aarch64-* ]]; then
        architecture=arm64 triplet=aarch64-linux-gnu qemu=(qemu-aarch64-static -cpu cortex-a53)
        flags=() part=0xd03 features='fp asimd evtstrm crc32 cpuid'
    else
        # 32-bit Raspberry Pi OS compiles for ARMv6.
        architecture=armhf triplet=arm-linux-gnueabihf qemu=(qemu-arm-static -cpu cortex-a7)
        flags=(-march=armv6 -marm -mfpu=vfp) part=0xc07
        features='half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae'
    fi
    unpack_debian $architecture
    root=$work/$architecture site=$work/$system
    # LiteRT crashes on the host's /proc/cpuinfo. qemu looks under the root first.
    for core in $(seq 0 $(($(nproc --all) - 1))); do
        printf 'processor\t: %s\nFeatures\t: %s\nCPU implementer\t: 0x41\nCPU architecture: %s\n' \
            "$core" "$features" "$([ $architecture = arm64 ] && echo 8 || echo 7)"
        printf 'CPU variant\t: 0x0\nCPU part\t: %s\nCPU revision\t: 4\n\n' $part
    done >"$root/proc/cpuinfo"

    rm -rf "$site"
    mkdir -p "$site"
    cp -r lenet5 lenet5_common edge_runtime models "$site"
    rm -f "$site"/edge_runtime/c/*.so
    (cd "$site/edge_runtime/c" &&
        $triplet-gcc "${flags[@]}" -O3 -shared -fPIC -o _delegate.so delegate.c &&
        $triplet-gcc "${flags[@]}" -O3 -shared -fPIC -o _lenet5.so paths.c portable.c neon*.c &&
        $triplet-gcc "${flags[@]}" -O3 -shared -fPIC -o _reading.so cleaning.c framing.c display_strip.c texts.c -lm)
    wheel=("$python" -m pip install --quiet --no-deps --only-binary :all: --python-version 3.11 --target "$site")
    case $system in
    aarch64-litert) "${wheel[@]}" --platform=manylinux_2_{27,28}_aarch64 ai-edge-litert ;;
    armv7-tflite) "${wheel[@]}" --platform manylinux_2_34_armv7l tflite-runtime ;;
    esac

    lenet5() {
        local libraries=$root/usr/lib/$triplet
        env -u PYTHONPATH "${qemu[@]}" -L "$root" -E "PYTHONPATH=$site" -E "PYTHONHOME=$root/usr" \
            -E "LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack:$libraries:$root/lib/$triplet" \
            "$root/usr/bin/python3.11" -P -m lenet5 "$@"
    }
    lenet5 doctor
    for model in camera modern; do
        lenet5 verify $model | tee "$site/verified"
        grep -Eq '^numpy .* yes +ok$' "$site/verified"
        grep -Eq '^native .*neon.* yes +ok$' "$site/verified"
        [ "$system" = armv7-debian ] || grep -Eq '^litert .*reference.* yes +ok$' "$site/verified"
    done
    diff <(lenet5 read docs/images/example.jpg) <(printf '1998\n60000\n')
    "$python" -c 'import cv2, numpy, sys
cv2.imwrite(sys.argv[1], cv2.putText(numpy.zeros((60, 170), "u1"), "4071", (12, 46), 0, 1.6, 230, 3))' "$site/row.png"
    [ "$(lenet5 read "$site/row.png" --model display)" = 4071 ]
done
