# `make install` builds the library and installs it where coqc finds it: in Coq's own directory if that can be written, and
# otherwise in the user's.
COQ_DIRECTORY := $(shell coqc -where)/user-contrib
INSTALL_DIRECTORY := $(if $(shell test -w "$(COQ_DIRECTORY)" && echo yes),$(COQ_DIRECTORY),$(or $(XDG_DATA_HOME),$(HOME)/.local/share)/coq)

all install clean: Makefile.coq
	$(if $(filter install,$@),$(MAKE) -f Makefile.coq all)
	$(MAKE) -f Makefile.coq $@ COQLIBINSTALL="$(INSTALL_DIRECTORY)"

Makefile.coq: _CoqProject
	coq_makefile -f _CoqProject -o $@

.PHONY: all install clean
