#include "convert/writer.h"

namespace enc8::tools {
namespace {

using HeadFields = std::pair<schema::Head, Offset<void>>;

HeadFields write_one_head(Writer&, const std::monostate&, const Config&) { return {schema::Head::NONE, 0}; }

HeadFields write_one_head(Writer& writer, const PoolingHead& head, const Config&) {
  const auto mode = static_cast<schema::PoolingMode>(head.mode);
  return {schema::Head::Pooling, schema::CreatePooling(writer.builder(), mode, head.normalize).Union()};
}

HeadFields write_one_head(Writer& writer, const ClassifierHead& head, const Config& config) {
  const auto labels = writer.builder().CreateVectorOfStrings(head.labels);
  const auto output = writer.dense(head.output);
  const auto pooler = head.pooler ? writer.dense(*head.pooler) : 0;
  return {schema::Head::Classifier,
          schema::CreateClassifier(writer.builder(), pooler,
                                   static_cast<schema::PoolerActivation>(head.pooler_activation), output,
                                   labels, static_cast<schema::Scoring>(config.scoring))
              .Union()};
}

}  // namespace

HeadFields write_head(Writer& writer, const FloatModel& model) {
  return std::visit([&](const auto& head) { return write_one_head(writer, head, model.config); }, model.head);
}

}  // namespace enc8::tools
