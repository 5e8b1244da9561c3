#include "checkpoint/fixtures.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;
using namespace testing;

TEST_CASE("A folder gives its safetensors first, and a file is known by its contents") {
  const Scratch folder;
  fs::copy(kCheckpoints / "views_zip.pt", folder / "pytorch_model.bin");
  CHECK(Checkpoint::open(folder.path()).tensors.contains("base"));

  fs::copy(kCheckpoints / "types_legacy.pt", folder / "model.safetensors");
  const Checkpoint checkpoint = Checkpoint::open(folder.path());
  CHECK(checkpoint.tensors.contains("f32"));
  CHECK(checkpoint.files == std::vector<fs::path>{folder / "model.safetensors"});
}

TEST_CASE("A folder of links, as in Hugging Face's cache, is read through its links") {
  const Scratch snapshot;
  for (const fs::directory_entry& blob : fs::directory_iterator(kCheckpoints / "sharded_safetensors")) {
    testing::make_link(blob.path(), snapshot.path() / blob.path().filename());
  }
  const Checkpoint checkpoint = Checkpoint::open(snapshot / "model.safetensors.index.json");
  CHECK(checkpoint.files == std::vector<fs::path>{snapshot / "model.safetensors.index.json",
                                                  snapshot / "model-00001-of-00002.safetensors",
                                                  snapshot / "model-00002-of-00002.safetensors"});

  fs::remove(checkpoint.files.back());
  CHECK_REFUSED(Checkpoint::open(snapshot.path()), "\"model-00002-of-00002.safetensors\", which is missing");
}

TEST_CASE("An index names only files in its folder, and tensors that they have") {
  const Scratch root;
  fs::create_directory(root / "model");
  fs::copy(kCheckpoints / "types.safetensors", root / "outside");
  fs::copy(kCheckpoints / "types.safetensors", root / "model/inside");
  const auto open = [&](const std::string& tensor, const nlohmann::json& shard) {
    return Checkpoint::open(
        root.write("model/index", nlohmann::json{{"weight_map", {{tensor, shard}}}}.dump()));
  };
  CHECK(open("f32", "inside").tensors.size() == 1);
  const std::vector<std::string> names = {"../outside", root / "outside", "..", "", {"inside\0x", 8}};
  for (const std::string& name : names) CHECK_REFUSED(open("f32", name), "not a file in its own folder");
  CHECK_REFUSED(open("absent", "inside"), "tensor \"absent\" in \"inside\", which lacks it");
  CHECK_REFUSED(open("f32", 1), "gives no file");
  CHECK_REFUSED(open("f32", "index"), "not a safetensors or torch checkpoint");
}

TEST_CASE("What is not a checkpoint is named") {
  const Scratch folder;
  const auto open = [&](std::string_view contents) {
    return Checkpoint::open(folder.write("model.onnx", contents));
  };
  CHECK_REFUSED(open("version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer");
  CHECK_REFUSED(open("\x08\x07\x12\x07pytorch"), "ONNX");
  CHECK_REFUSED(open("<!DOCTYPE html>"), "web page");
  CHECK_REFUSED(open("GGUF"), "GGUF");
  CHECK_REFUSED(open("\x80\x02}."), "a pickle that torch.save did not write");
  CHECK_REFUSED(open(""), "empty");
  CHECK_REFUSED(open(R"({"model_type": "bert"})"), "no weight_map");
  CHECK_REFUSED(open(safetensors_file("{}", 0)), "has no tensors");
  CHECK_REFUSED(Checkpoint::open(folder.path()), "it has \"model.onnx\"");
  CHECK_REFUSED(Checkpoint::open(folder / "absent"), "No such file");
  CHECK_REFUSED(open_fixture("../arrays/archive.npz"), "NumPy .npz");
  CHECK_REFUSED(open_fixture("script.pt"), "TorchScript");
  CHECK_REFUSED(open_fixture("whole_model.pt"), "save its state_dict()");
  CHECK_REFUSED(open_fixture("ambiguous.pt"), "two tensors named \"a.b\"");
}

}  // namespace
}  // namespace enc8::tools
