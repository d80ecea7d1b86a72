resolver_sources += files('codec.c', 'debuglink.c', 'elf.c', 'elf_note.c', 'elf_write.c', 'macho.c',
  'likeness.c', 'rpm.c', 'sniff.c', 'xz_index.c', 'zip.c')

foreach format : ['core', 'dwarf', 'gsym', 'split', 'supplement']
  subdir(format)
endforeach
