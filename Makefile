PREFIX ?= /usr/local
DESTDIR ?=

binary := .build/release/syncd
root := $(DESTDIR)$(PREFIX)
configuration := $(DESTDIR)/etc/syncd/syncd.yaml
units := $(notdir $(wildcard systemd/*.service systemd/*.socket systemd/*.timer))
generated := share/man/man1/syncd.1 share/bash-completion/completions/syncd share/zsh/vendor-completions/_syncd \
	share/fish/vendor_completions.d/syncd.fish

# Debian's zsh reads vendor-completions only under /usr.
ifneq ($(PREFIX),/usr)
generated := $(subst vendor-completions,site-functions,$(generated))
endif

.PHONY: all install uninstall deb test clean
.DELETE_ON_ERROR:

all: $(binary)

# A real target, so that `sudo make install` after `make` needs no Swift on root's path.
$(binary): Package.swift $(shell find Sources web)
	scripts/install-packages
	swift build -c release --product syncd
	touch $@

install: $(binary)
	install -D -s $(binary) "$(root)/bin/syncd"
	install -d "$(root)/lib/systemd/system" $(foreach file,$(generated),"$(root)/$(dir $(file))")
	for unit in $(units); do \
		sed 's|/usr/bin/syncd|$(PREFIX)/bin/syncd|g' systemd/$$unit >"$(root)/lib/systemd/system/$$unit" || exit; \
	done
	install -D -m 644 systemd/syncd.sysusers "$(root)/lib/sysusers.d/syncd.conf"
	install -D -m 644 systemd/syncd.tmpfiles "$(root)/lib/tmpfiles.d/syncd.conf"
	install -D systemd/syncd-generator "$(root)/lib/systemd/system-generators/syncd-generator"
	$(binary) _generate man >"$(root)/$(word 1,$(generated))"
	$(binary) _generate bash >"$(root)/$(word 2,$(generated))"
	$(binary) _generate zsh >"$(root)/$(word 3,$(generated))"
	$(binary) _generate fish >"$(root)/$(word 4,$(generated))"
	cd "$(root)" && chmod 644 $(generated) $(addprefix lib/systemd/system/,$(units))
	install -D -m 644 systemd/syncd.yaml "$(root)/share/doc/syncd/examples/syncd.yaml"
	@# Only a system-wide or a staged install writes to /etc, and none replaces a configuration.
ifneq ($(DESTDIR)$(filter /usr /usr/local,$(PREFIX)),)
	test -e "$(configuration)" || install -D -m 644 systemd/syncd.yaml "$(configuration)"
endif

# Keeps the configuration and the data.
uninstall:
	cd "$(root)" && rm -f bin/syncd lib/sysusers.d/syncd.conf share/doc/syncd/examples/syncd.yaml $(generated) \
		lib/tmpfiles.d/syncd.conf lib/systemd/system-generators/syncd-generator \
		$(addprefix lib/systemd/system/,$(units))

deb: $(binary)
	packaging/build-deb

test:
	scripts/test

clean:
	rm -rf .build dist
