# scripts/rpm fills in the version, the description and the scriptlets from the Debian package's.
Name: avdaq
Version: %{avdaq_version}
Release: 1
Summary: Records LabJack sensors into a Parquet archive
License: MIT
Requires: tzdata
Requires(post): shadow-utils
Recommends: ca-certificates

%description
%include %{_sourcedir}/description

%install
cp -a %{_sourcedir}/root/. %{buildroot}

%post
set -- configure
%include %{_sourcedir}/postinst

%preun
if [ "$1" = 0 ]; then set -- remove; fi
%include %{_sourcedir}/prerm

%files
/usr/bin/avdaq
/usr/libexec/avdaq
/usr/lib/systemd/system/avdaq-*
%dir /etc/avdaq
%config(noreplace) /etc/avdaq/config.json
%config(noreplace) %verify(not group) %attr(640, root, root) /etc/avdaq/avdaq.env
/usr/share/avdaq
%doc /usr/share/doc/avdaq
/usr/share/man/man1/avdaq*
/usr/share/bash-completion/completions/avdaq
/usr/share/zsh/site-functions/_avdaq
/usr/share/fish/vendor_completions.d/avdaq.fish
