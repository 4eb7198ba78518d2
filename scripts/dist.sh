#!/usr/bin/env bash
# Fills dist/ with each package's tarball for each platform and .deb for each Linux one, and their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=${1:?usage: scripts/dist.sh VERSION}
platforms=${PLATFORMS:-linux-amd64 linux-arm64 darwin-amd64 darwin-arm64}
repo=$PWD

# A Debian version starts with a digit, and has no hyphen unless a packager adds one.
case $version in
v[0-9]*.* | [0-9]*.*) deb_version=${version#v} ;;
*) deb_version=0~git$(date -u +%Y%m%d%H%M%S)+$version ;; # a commit's name alone would not sort after an earlier one's
esac
deb_version=${deb_version//-rc/\~rc}
deb_version=${deb_version//-/+}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist
GOBIN=$repo/.tools/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

declare_package() {
	case $1 in
	hypkit) export SUMMARY="export a machine's AI-agent history to its organisation's server" REPLACES= ;;
	# Earlier versions of hypkit held the server's files.
	hyp-central) export SUMMARY="receive AI-agent history from an organisation's machines" REPLACES=hypkit ;;
	esac
	export PACKAGE=$1 DEB_VERSION=$deb_version
}

for platform in $platforms; do
	export GOOS=${platform%-*} GOARCH=${platform#*-}
	for package in hypkit hyp-central; do
		name=$package-$version-$platform
		root=$stage/$platform/$package
		install=(make --silent "install-$package" VERSION="$version" BIN="$stage/$platform/bin" DESTDIR="$root")

		"${install[@]}" PREFIX="/$name" >/dev/null
		# With no entries for directories, unpacking over a prefix leaves their modes alone.
		(cd "$root" && find "$name" -type f | LC_ALL=C sort |
			COPYFILE_DISABLE=1 tar -czf "$repo/dist/$name.tar.gz" --owner 0 --group 0 --numeric-owner -T -)
		echo "dist/$name.tar.gz"

		if [ "$GOOS" = linux ]; then
			deb=dist/${package}_${deb_version}_$GOARCH.deb
			"${install[@]}" PREFIX=/usr ZSH_DIR=vendor-completions >/dev/null
			(cd "$root" && gzip -9n usr/share/man/man1/* && declare_package "$package" &&
				"$repo/.tools/bin/nfpm" package --config "$repo/scripts/nfpm.yaml" --target "$repo/$deb" >/dev/null)
			echo "$deb"
		fi
	done
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum hyp*; else shasum -a 256 hyp*; fi >SHA256SUMS
echo dist/SHA256SUMS
