// A plugin for QEMU 7 that counts how often each block of an aarch64 program runs, in one stretch of its
// life.
//
//   -plugin block_counter.so,output=FILE,syscall=NUMBER[,function=TEXT]
//
// The stretch starts in the first function whose symbol contains TEXT or, without one, at the first system
// call with that NUMBER. It ends at the next such call, and so does the program. FILE then has a line for
// each block: its count, its symbol, and its instructions as hexadecimal words. tools/python/emulation.py
// builds this.

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <forward_list>
#include <vector>

// Debian does not package qemu-plugin.h. These are the declarations that we need from its version 1.
extern "C" {
struct qemu_plugin_tb;
struct qemu_plugin_insn;
enum qemu_plugin_op { QEMU_PLUGIN_INLINE_ADD_U64 };
enum qemu_plugin_cb_flags { QEMU_PLUGIN_CB_NO_REGS };
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*cb)(uint64_t id, qemu_plugin_tb* tb));
void qemu_plugin_register_vcpu_tb_exec_cb(qemu_plugin_tb* tb, void (*cb)(unsigned vcpu, void* data),
                                          qemu_plugin_cb_flags flags, void* data);
void qemu_plugin_register_vcpu_tb_exec_inline(qemu_plugin_tb* tb, qemu_plugin_op op, void* ptr, uint64_t imm);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void (*cb)(uint64_t id, unsigned vcpu, int64_t number,
                                                                  uint64_t, uint64_t, uint64_t, uint64_t,
                                                                  uint64_t, uint64_t, uint64_t, uint64_t));
size_t qemu_plugin_tb_n_insns(const qemu_plugin_tb* tb);
qemu_plugin_insn* qemu_plugin_tb_get_insn(const qemu_plugin_tb* tb, size_t index);
const void* qemu_plugin_insn_data(const qemu_plugin_insn* insn);
const char* qemu_plugin_insn_symbol(const qemu_plugin_insn* insn);

int qemu_plugin_version = 1;
}

namespace {

struct Block {
  uint64_t count;
  const char* symbol;  // QEMU knows those of the program, and not those of its shared libraries
  std::vector<uint32_t> words;
};

const char* output_path;
const char* first_function;
int64_t boundary_syscall;
bool started;
// Translated code holds the address of each count, so blocks must not move. QEMU translates under a lock.
std::forward_list<Block> blocks;

void start() {
  for (Block& block : blocks) block.count = 0;
  started = true;
}

[[noreturn]] void finish() {
  FILE* file = std::fopen(output_path, "w");
  if (!file) std::_Exit(EXIT_FAILURE);
  for (const Block& block : blocks) {
    if (block.count == 0) continue;
    std::fprintf(file, "%" PRIu64 " %s", block.count, block.symbol);
    for (const uint32_t word : block.words) std::fprintf(file, " %08" PRIx32, word);
    std::fputc('\n', file);
  }
  std::_Exit(std::fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void on_first_function(unsigned /*vcpu*/, void* /*data*/) {
  if (!started) start();
}

void on_syscall(uint64_t /*id*/, unsigned /*vcpu*/, int64_t number, uint64_t, uint64_t, uint64_t, uint64_t,
                uint64_t, uint64_t, uint64_t, uint64_t) {
  if (number != boundary_syscall) return;
  if (started) finish();
  if (!first_function) start();
}

void on_translation(uint64_t /*id*/, qemu_plugin_tb* tb) {
  const char* symbol = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(tb, 0));
  Block& block = blocks.emplace_front(Block{0, symbol && *symbol ? symbol : "?", {}});
  block.words.resize(qemu_plugin_tb_n_insns(tb));
  for (size_t i = 0; i < block.words.size(); ++i) {
    std::memcpy(&block.words[i], qemu_plugin_insn_data(qemu_plugin_tb_get_insn(tb, i)), sizeof(uint32_t));
  }
  if (first_function && std::strstr(block.symbol, first_function)) {
    qemu_plugin_register_vcpu_tb_exec_cb(tb, on_first_function, QEMU_PLUGIN_CB_NO_REGS, nullptr);
  }
  qemu_plugin_register_vcpu_tb_exec_inline(tb, QEMU_PLUGIN_INLINE_ADD_U64, &block.count, 1);
}

// What follows `key` in the option that starts with it, or null.
const char* option(const char* key, int count, char** options) {
  for (int i = 0; i < count; ++i) {
    if (std::strncmp(options[i], key, std::strlen(key)) == 0) return options[i] + std::strlen(key);
  }
  return nullptr;
}

}  // namespace

// QEMU keeps `options` for as long as the plugin is loaded.
extern "C" int qemu_plugin_install(uint64_t id, const void* /*info*/, int count, char** options) {
  const char* number = option("syscall=", count, options);
  output_path = option("output=", count, options);
  first_function = option("function=", count, options);
  if (!number || !output_path) return -1;
  boundary_syscall = std::strtol(number, nullptr, 10);
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_syscall);
  return 0;
}
