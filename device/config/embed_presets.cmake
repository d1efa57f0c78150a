# Writes presets.c, which holds the text of each file in PRESETS.
set(source "#include \"device/config/config_file.h\"\n\nconst struct preset presets[] = {\n")
foreach(preset ${PRESETS})
  get_filename_component(name ${preset} NAME_WLE)
  file(READ ${preset} text HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
  string(APPEND source "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(WRITE presets.c "${source}    {NULL, NULL},\n};\n")
