// Kernels that draw numbers. With seeds, uniform and normal draws are TensorFlow's and LiteRT's.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <span>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

// The Philox 4x32-10 generator of Salmon, Moraes, Dror and Shaw.
class Philox {
 public:
  using Block = std::array<uint32_t, 4>;

  Philox(int64_t seed, int64_t seed2) : key_(seed), stream_(seed2) {
    if (seed != 0 || seed2 != 0) return;
    std::random_device device;
    key_ = uint64_t{device()} << 32 | device();
  }

  Block Next() {
    Block block{Low(counter_), High(counter_), Low(stream_), High(stream_)};
    ++counter_;
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * block[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * block[2];
      block = {High(second) ^ block[1] ^ (Low(key_) + round * 0x9E3779B9), Low(second),
               High(first) ^ block[3] ^ (High(key_) + round * 0xBB67AE85), Low(first)};
    }
    return block;
  }

 private:
  static uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
  static uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

  uint64_t key_;
  uint64_t stream_;
  uint64_t counter_ = 0;
};

std::array<float, 4> DrawFour(ops::Random::Kind kind, Philox& generator) {
  const Philox::Block bits = generator.Next();
  std::array<float, 4> draws{};
  for (int i = 0; i < 4; ++i) draws[i] = static_cast<float>(bits[i] & 0x7FFFFF) * 0x1p-23F;
  // The transform of Box and Muller.
  for (int i = 0; kind == ops::Random::kNormal && i < 4; i += 2) {
    const float radius = std::sqrt(-2 * std::log(std::max(draws[i], 1e-7F)));
    const auto angle = static_cast<float>(2 * std::numbers::pi * draws[i + 1]);
    draws[i] = radius * std::sin(angle);
    draws[i + 1] = radius * std::cos(angle);
  }
  return draws;
}

void DrawClasses(Philox& generator, const Call& call) {
  const Tensor& logits = call.input(0);
  Tensor& y = call.output();
  const std::span cumulative(reinterpret_cast<double*>(call.scratch()), logits.dim(1));
  for (int64_t batch = 0; batch < y.dim(0); ++batch) {
    const auto row = logits.values<float>().subspan(batch * cumulative.size(), cumulative.size());
    double largest = -kInfinity;
    for (const float logit : row) {
      if (std::isfinite(logit)) largest = std::max<double>(largest, logit);
    }
    double total = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      if (std::isfinite(row[i])) total += std::exp(row[i] - largest);
      cumulative[i] = total;
    }
    for (int64_t i = 0; i < y.dim(1); ++i) {
      const double draw = generator.Next()[0] * 0x1p-32 * total;
      const auto drawn = std::upper_bound(cumulative.begin(), cumulative.end() - 1, draw);
      StoreIndex(y, batch * y.dim(1) + i, drawn - cumulative.begin());
    }
  }
}

}  // namespace

Prepared Prepare(const ops::Random& op, Setup&) {
  return Infallible(
      [kind = op.kind, generator = Philox(op.seed, op.seed2)](const Call& call) mutable {
        const std::span<float> y = call.output().mutable_values<float>();
        for (size_t first = 0; first < y.size(); first += 4) {
          std::copy_n(DrawFour(kind, generator).begin(), std::min<size_t>(y.size() - first, 4),
                      &y[first]);
        }
      });
}

Prepared Prepare(const ops::Multinomial& op, Setup& setup) {
  setup.ReserveScratch(setup.input(0).dim(1) * sizeof(double));
  return Infallible([generator = Philox(op.seed, op.seed2)](const Call& call) mutable {
    DrawClasses(generator, call);
  });
}

}  // namespace flatlite::reference
