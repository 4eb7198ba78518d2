#!/usr/bin/env bash
# Fills dist/ with a tarball for each platform, a .deb for each Linux one, and their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=${1:?usage: scripts/dist.sh VERSION}
platforms=${PLATFORMS:-linux-amd64 linux-arm64 darwin-amd64 darwin-arm64}
repo=$PWD

# A Debian version starts with a digit, and has no hyphen unless a packager adds one.
case $version in
v[0-9]*.* | [0-9]*.*) deb_version=${version#v} ;;
*) deb_version=0~$version ;;
esac
deb_version=${deb_version//-rc/\~rc}
deb_version=${deb_version//-/+}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist
GOBIN=$repo/.tools/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

for platform in $platforms; do
	export GOOS=${platform%-*} GOARCH=${platform#*-}
	name=hypkit-$version-$platform
	install=(make --silent install VERSION="$version" BIN="$stage/$platform/bin" DESTDIR="$stage/$platform")

	"${install[@]}" PREFIX="/$name" >/dev/null
	# With no entries for directories, unpacking over a prefix leaves their modes alone.
	(cd "$stage/$platform" && find "$name" -type f | LC_ALL=C sort |
		COPYFILE_DISABLE=1 tar -czf "$repo/dist/$name.tar.gz" --owner 0 --group 0 --numeric-owner -T -)
	echo "dist/$name.tar.gz"

	if [ "$GOOS" = linux ]; then
		deb=dist/hypkit_${deb_version}_$GOARCH.deb
		"${install[@]}" PREFIX=/usr ZSH_DIR=vendor-completions >/dev/null
		(cd "$stage/$platform" && gzip -9n usr/share/man/man1/* &&
			DEB_VERSION=$deb_version "$repo/.tools/bin/nfpm" package \
				--config "$repo/scripts/nfpm.yaml" --target "$repo/$deb" >/dev/null)
		echo "$deb"
	fi
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum hypkit*; else shasum -a 256 hypkit*; fi >SHA256SUMS
echo dist/SHA256SUMS
