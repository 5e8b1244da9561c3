enc8_tool_library(enc8_checkpoint
  checkpoint.cc element_type.cc folder.cc formats.cc pickle.cc safetensors.cc stored_tensor.cc torch.cc torch_objects.cc
  zip.cc)
target_link_libraries(enc8_checkpoint PUBLIC enc8_io)
