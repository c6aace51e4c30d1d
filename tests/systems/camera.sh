#!/bin/bash
# Test the cameras that need a driver, with the working tree installed as a user would.
# The ribbon camera runs here. The rest boots Debian's kernel and systemd under qemu.
# Usage: camera.sh PYTHON [PIP_ARGUMENTS...]   on Debian 12, x86-64, with .ci/run's packages.
set -euo pipefail
python=$1
shift
here=$PWD/tests/systems/camera
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work" # The guest's service is not root.
kernel=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: linux-image-//p')
cache=${LENET5_CAMERA_CACHE:-$PWD/build/camera}/$kernel

# The kernel is unpacked and not installed, so that this machine's own stays as it is.
unpack_kernel() {
    [ -e "$cache/whole" ] && return
    mkdir -p "$cache" "$work/debs"
    (cd "$work/debs" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download v4l2loopback-dkms \
        "linux-image-$kernel" "linux-headers-$kernel" "linux-headers-${kernel%-*}-common" \
        "linux-kbuild-$(cut -d. -f1,2 <<<"$kernel")")
    printf '%s\0' "$work"/debs/*.deb | xargs -0 -P 2 -I DEB dpkg -x DEB "$cache"
    local headers=$cache/usr/src/linux-headers-$kernel driver=("$cache"/usr/src/v4l2loopback-*)
    sed -i "s|include /usr/src|include $cache/usr/src|" "$headers/Makefile"
    MAKEFLAGS='' make --silent -C "$headers" "M=${driver[0]}" CONFIG_DEBUG_INFO_BTF_MODULES= modules
    cp "${driver[0]}/v4l2loopback.ko" "$cache/lib/modules/$kernel/kernel"
    /sbin/depmod --basedir "$cache" "$kernel"
    touch "$cache/whole"
}

install_package() {
    mkdir "$work/source"
    git ls-files -z --cached --others --exclude-standard |
        tar --create --null --files-from - --ignore-failed-read | tar --extract -C "$work/source"
    "$python" -m venv "$work/venv"
    "$work/venv/bin/pip" install --quiet --no-compile "$work/source" pytest picamera2 "$@"
}

# The guest's root is this folder. It mounts what it borrows from the host, read-only.
make_root() {
    local root=$work/root folder
    mkdir -p "$root"/{boot,etc} "$root/home/pi"/{lenet5,.config/systemd/user}
    cp /bin/busybox "$root/boot"
    cp "$here/init" "$root"
    cp -r "$here/etc" "$root"
    cp "$here"/{guest,devices}.py "$root/boot"
    cp deploy/lenet5.service "$root/home/pi/.config/systemd/user"
    ln -s "$work/venv" "$root/home/pi/lenet5/venv"
    ln -s "$work/venv" "$root/venv"
    "$work/venv/bin/python" "$here/scenes.py" "$root/scenes"
    /sbin/modprobe --dirname "$cache" --set-version "$kernel" --config /dev/null --show-depends \
        --all virtio_pci 9pnet_virtio 9p vivid v4l2loopback | awk '!seen[$2]++ { print $2 }' >"$work/modules"
    xargs cp -t "$root/boot" <"$work/modules"
    grep -Ev '/(vivid|v4l2loopback)\.ko' "$work/modules" >"$root/boot/modules" # The checks load these.
    shares=()
    for folder in /usr "$("$python" -c 'import sys; print(sys.base_prefix)')" "$work/venv"; do
        [[ $folder == /usr* && ${#shares[@]} != 0 ]] && continue
        echo "share${#shares[@]} $folder" >>"$root/boot/shares"
        shares+=(-virtfs "local,path=$folder,mount_tag=share${#shares[@]},security_model=none,readonly=on,multidevs=remap")
    done
    (cd "$root" && find . | busybox cpio -o -H newc -R 0:0 >"$work/initrd" 2>/dev/null)
}

unpack_kernel &
unpacking=$!
install_package "$@"
wait $unpacking
# One run here leaves the bytecode, which is slow to compile under emulation.
unset PYTHONDONTWRITEBYTECODE PYTHONPYCACHEPREFIX
"$work/venv/bin/lenet5" watch docs/images/example.jpg
"$work/venv/bin/pytest" --quiet --noconftest -c /dev/null --rootdir "$here" -p no:cacheprovider \
    --disable-warnings "$here/ribbon.py"
make_root

timeout --foreground 600 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 1024 \
    -nodefaults -nic none -display none -serial stdio -no-reboot "${shares[@]}" \
    -kernel "$cache/boot/vmlinuz-$kernel" -initrd "$work/initrd" \
    -append 'console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off cryptomgr.notests' \
    </dev/null | tee "$work/console"
grep -q '^All camera checks passed' "$work/console"
