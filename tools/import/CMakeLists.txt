enc8_tool_library(enc8_import
  detector.cc family.cc heads.cc image_processor.cc import.cc layer_settings.cc leftovers.cc locate.cc
  own_model.cc own_positions.cc own_tensors.cc patches.cc resize_positions.cc
  photo_preparation.cc relative_bias.cc resnet.cc resnet_settings.cc sentence_modules.cc sentence_transformers.cc
  stack.cc tensors.cc tokens.cc unread_keys.cc weights.cc
  families/bert.cc families/detr.cc families/dinov2.cc families/distilbert.cc families/modernbert.cc families/mpnet.cc
  families/roberta.cc families/t5.cc families/timm.cc families/timm_settings.cc families/vit.cc families/whisper.cc)
target_compile_options(enc8_import PRIVATE -O1)  # it only reads names and settings
target_link_libraries(enc8_import PUBLIC enc8 enc8_checkpoint enc8_io enc8_json enc8_picture enc8_vocabulary)
# The families' files use the same names for their parts.
get_target_property(families enc8_import SOURCES)
list(FILTER families INCLUDE REGEX ^families/)
set_source_files_properties(${families} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
enc8_precompile(enc8_import algorithm cmath filesystem functional map set sstream vector)
