# Builds and installs libmanymat, the shared library behind the bindings. It needs Go and a C compiler.
# Go programs and the command need none of this.

PREFIX ?= /usr/local
BUILD ?= build
GO ?= go
MINGW ?= x86_64-w64-mingw32-gcc

version = $(shell sed -n 's/^.define MANYMAT_VERSION_$(1) //p' bindings/c/include/manymat.h)
MAJOR := $(call version,MAJOR)
VERSION := $(MAJOR).$(call version,MINOR)
SONAME := libmanymat.so.$(MAJOR)

GO_BUILD = CGO_ENABLED=1 $(GO) build -buildmode=c-shared -buildvcs=false -trimpath -tags '$(TAGS)'
LINK = -Wl,-soname,$(SONAME) -Wl,--version-script=$(CURDIR)/bindings/c/exports.map
FILL_IN = sed -e 's/@VERSION@/$(VERSION)/g' -e 's/@MAJOR@/$(MAJOR)/g'
ROOT = $(DESTDIR)$(PREFIX)

.PHONY: library install windows clean

# Go knows what is up to date. The header that it writes is of no use to callers.
library:
	$(GO_BUILD) -ldflags '-s -w -extldflags "$(LINK)"' -o '$(BUILD)/lib/libmanymat.so.$(VERSION)' ./bindings/c
	rm -f '$(BUILD)'/lib/*.h
	ln -sf libmanymat.so.$(VERSION) '$(BUILD)/lib/$(SONAME)'
	ln -sf $(SONAME) '$(BUILD)/lib/libmanymat.so'

install: library
	install -d '$(ROOT)/include' '$(ROOT)/lib/pkgconfig' '$(ROOT)/lib/cmake/manymat'
	install -m 644 bindings/c/include/*.h '$(ROOT)/include'
	install '$(BUILD)/lib/libmanymat.so.$(VERSION)' '$(ROOT)/lib'
	cp -P '$(BUILD)/lib/$(SONAME)' '$(BUILD)/lib/libmanymat.so' '$(ROOT)/lib'
	$(FILL_IN) bindings/c/manymat.pc.in >'$(ROOT)/lib/pkgconfig/manymat.pc'
	$(FILL_IN) bindings/c/manymatConfig.cmake.in >'$(ROOT)/lib/cmake/manymat/manymatConfig.cmake'
	$(FILL_IN) bindings/c/manymatConfigVersion.cmake.in >'$(ROOT)/lib/cmake/manymat/manymatConfigVersion.cmake'
	install -d '$(ROOT)/share/manymat'
	install -d '$(ROOT)/share/manymat/fortran'
	install -m 644 bindings/fortran/manymat* '$(ROOT)/share/manymat/fortran'
	cp -R bindings/matlab '$(ROOT)/share/manymat'

windows:
	GOOS=windows GOARCH=amd64 CC=$(MINGW) $(GO_BUILD) -ldflags '-s -w -extldflags -static' -o '$(BUILD)/windows/manymat.dll' ./bindings/c
	cp bindings/c/include/*.h '$(BUILD)/windows'

clean:
	rm -rf '$(BUILD)'
